"""Times our two-nearest-neighbour search beside faiss's exact one and OpenCV's, on the same real SIFT descriptors.

    visuomotor bench campus --pictures FOLDER --seeds 1 --dump DUMP
    python benches/peers/matching.py DUMP/seed-0

Descriptors of test pictures are looked up among all those of the learning pictures. Peers get float32 arrays, made
before their clock starts. Each time is the best of a few rounds, in which the programs take turns.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import faiss
import numpy as np
from dataset import Dataset
from numpy.typing import NDArray

FEATURES = 200
ROUNDS = 3

# Seconds, and the rows of each query's two nearest references.
Result = tuple[float, NDArray[Any]]


def descriptors(images: list[Path]) -> NDArray[np.uint8]:
    sift = cv2.SIFT.create(FEATURES)
    greys = (np.asarray(cv2.imread(str(image), cv2.IMREAD_GRAYSCALE)) for image in images)
    found = [sift.detectAndCompute(grey, None)[1] for grey in greys]
    return np.vstack([rows for rows in found if rows is not None]).astype(np.uint8)


def with_faiss(queries: NDArray[Any], references: NDArray[Any]) -> Result:
    began = time.perf_counter()
    _, rows = faiss.knn(queries, references, 2)
    return time.perf_counter() - began, rows


def with_opencv(queries: NDArray[Any], references: NDArray[Any]) -> Result:
    began = time.perf_counter()
    matches = cv2.BFMatcher(cv2.NORM_L2).knnMatch(queries, references, 2)
    return time.perf_counter() - began, np.array([[match.trainIdx for match in pair] for pair in matches])


def with_ours(program: str, kernel: str, folder: Path, threads: int) -> Result:
    files = [f"--queries={folder}/queries.npy", f"--references={folder}/references.npy", f"--out={folder}/out.csv"]
    command = [program, "bench", "matching", *files, f"--threads={threads}", "--json"]
    report = json.loads(subprocess.check_output(command, env=os.environ | {"VISUOMOTOR_SIMD": kernel}))
    if report["kernel"] != kernel:
        raise SystemExit(f"this CPU cannot run {kernel}; choose others with --kernels")
    return report["seconds"], np.loadtxt(folder / "out.csv", int, delimiter=",", skiprows=1, usecols=(0, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("seed", type=Path)
    parser.add_argument("--queries", type=int, default=2000)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--kernels", nargs="+", default=["avx512", "avx2", "plain"])
    parser.add_argument("--visuomotor", default="visuomotor", help="the program")
    arguments = parser.parse_args()
    dataset = Dataset.read(arguments.seed)
    references = descriptors(dataset.learning_images())
    queries = np.random.default_rng(0).permutation(descriptors(dataset.test_images()))[: arguments.queries]
    faiss.omp_set_num_threads(arguments.threads)
    cv2.setNumThreads(arguments.threads)

    floats = queries.astype(np.float32), references.astype(np.float32)
    programs: dict[str, Callable[[], Result]] = {
        "faiss": partial(with_faiss, *floats),
        "BFMatcher": partial(with_opencv, *floats),
    }
    with tempfile.TemporaryDirectory() as scratch:
        np.save(Path(scratch) / "queries", queries)
        np.save(Path(scratch) / "references", references)
        for kernel in arguments.kernels:
            programs[f"ours, {kernel}"] = partial(
                with_ours, arguments.visuomotor, kernel, Path(scratch), arguments.threads
            )
        rounds = [{name: program() for name, program in programs.items()} for _ in range(ROUNDS)]
    seconds = {name: min(results[name][0] for results in rounds) for name in programs}

    def distances(name: str) -> NDArray[Any]:
        """Answers are compared by distance, since programs break ties differently."""
        return ((references[rounds[0][name][1]].astype(int) - queries[:, None]) ** 2).sum(axis=2)

    print(f"{len(queries)} queries among {len(references)} descriptors, on {arguments.threads} thread(s)\n")
    print("| Matcher | Time | Speed-up | Same answers as BFMatcher |\n|---|---|---|---|")
    for name, own in seconds.items():
        same = (distances(name) == distances("BFMatcher")).all(axis=1).sum()
        print(f"| {name} | {own:.3f} s | {min(seconds['faiss'], seconds['BFMatcher']) / own:.1f} | {same} |")


if __name__ == "__main__":
    main()
