"""Times our Extra-Trees beside scikit-learn's and scikit-learn-intelex's, on the same real SIFT descriptors.

    visuomotor bench campus --pictures FOLDER --seeds 1 --dump DUMP
    python benches/peers/forest.py DUMP/seed-0

Each descriptor is labelled with the optimal value of its picture's state. The test pictures give the held-out error.
Peers get float32 arrays, made before their clock starts.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import sklearn.ensemble
import sklearnex.ensemble
from dataset import Dataset, Probe
from numpy.typing import NDArray

FEATURES = 200
MIN_SPLIT = 5
# Whatever takes under a second is timed this often, and the median counts.
REPEATS = 9


@dataclass(frozen=True)
class Timing:
    fit: float
    predict: float
    predictions: NDArray[Any]


def labelled_descriptors(probes: list[Probe]) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    sift, rows, targets = cv2.SIFT.create(FEATURES), [], []
    for probe in probes:
        _, found = sift.detectAndCompute(cv2.imread(str(probe.image), cv2.IMREAD_GRAYSCALE), None)
        if found is not None:
            rows.append(found.astype(np.uint8))
            targets += [max(probe.optimal_values)] * len(found)
    return np.vstack(rows), np.array(targets, np.float32)


def time_peer(library: Any, arrays: dict[str, NDArray[Any]], trees: int, threads: int, on_cpu: bool) -> Timing:
    clock = time.process_time if on_cpu else time.perf_counter
    rows, query = arrays["x"].astype(np.float32), arrays["query"].astype(np.float32)
    forest = library.ExtraTreesRegressor(trees, min_samples_split=MIN_SPLIT, n_jobs=threads, random_state=0)
    began = clock()
    forest.fit(rows, arrays["y"])
    fit, predicts = clock() - began, []
    for _ in range(REPEATS):
        began = clock()
        predictions = forest.predict(query)
        predicts.append(clock() - began)
    return Timing(fit, float(np.median(predicts)), predictions)


def time_ours(program: str, kernel: str, folder: Path, trees: int, threads: int, on_cpu: bool) -> Timing | None:
    """None if this CPU cannot run the kernel."""
    files = [f"--{name}={folder / name}.npy" for name in ("x", "y", "query", "out")]
    command = [
        program,
        "bench",
        "forest",
        *files,
        f"--trees={trees}",
        f"--min-split={MIN_SPLIT}",
        f"--threads={threads}",
    ]
    environment = os.environ | {"VISUOMOTOR_SIMD": kernel}
    runs = [json.loads(subprocess.check_output([*command, "--json"], env=environment)) for _ in range(REPEATS)]
    if runs[0]["kernel"] != kernel:
        return None
    unit = "cpu_seconds" if on_cpu else "seconds"
    fit, predict = (float(np.median([run[f"{part}_{unit}"] for run in runs])) for part in ("fit", "predict"))
    return Timing(fit, predict, np.load(folder / "out.npy"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("seed", type=Path)
    parser.add_argument("--trees", type=int, default=6)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; threads then gain nothing")
    parser.add_argument("--kernels", nargs="+", default=["avx512", "avx2", "plain"])
    parser.add_argument("--visuomotor", default="visuomotor", help="the program")
    arguments = parser.parse_args()
    probes, trees, threads = Dataset.read(arguments.seed).probes, arguments.trees, arguments.threads
    rows, targets = labelled_descriptors([probe for probe in probes if not probe.held_out])
    query, truth = labelled_descriptors([probe for probe in probes if probe.held_out])
    arrays: dict[str, NDArray[Any]] = {"x": rows, "y": targets, "query": query}

    libraries = {"scikit-learn": sklearn.ensemble, "scikit-learn-intelex": sklearnex.ensemble}
    peers = {
        name: time_peer(library, arrays, trees, threads, arguments.cpu_time) for name, library in libraries.items()
    }
    with tempfile.TemporaryDirectory() as scratch:
        for name, array in arrays.items():
            np.save(Path(scratch) / name, array)
        ours = {
            f"ours, {kernel}, {count} thread(s)": time_ours(
                arguments.visuomotor, kernel, Path(scratch), trees, count, arguments.cpu_time
            )
            for kernel, count in [
                *((kernel, threads) for kernel in arguments.kernels),
                (arguments.kernels[0], 2 * threads),
            ]
        }

    fit, predict = min(peer.fit for peer in peers.values()), min(peer.predict for peer in peers.values())
    print(f"{trees} trees, {len(rows)} rows, {len(query)} held out, peers on {threads} thread(s)\n")
    print("| Forest | Growing | Speed-up | Predicting | Speed-up | Held-out RMS error |\n|---|---|---|---|---|---|")
    for name, timing in (peers | ours).items():
        if timing:
            error = np.sqrt(np.mean((timing.predictions - truth) ** 2))
            growing = f"{timing.fit:.3f} s | {fit / timing.fit:.1f}"
            predicting = f"{1000 * timing.predict:.1f} ms | {predict / timing.predict:.1f}"
            print(f"| {name} | {growing} | {predicting} | {error:.2f} |")


if __name__ == "__main__":
    main()
