"""How a policy grows when a person drives the same route again and again, never quite in the same way."""

import argparse
import math
import random
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tools"))
from corridors import middle, view
from driving import STEP_SECONDS, Pose, person
from furnished import Drive, record, visuomotor

ROUTE = [(0, 0), (1, 0), (1, 1), (2, 1), (2, 2)]
KINDS = {"to a goal": ["--goal-at-end"], "to a place": ["--goal-at-end", "--place", "end"], "with no goal": []}


def drive(seed: int) -> Drive:
    rng, noise = random.Random(seed), np.random.default_rng(seed)
    spots = [(x + rng.gauss(0, 0.1), y + rng.gauss(0, 0.1)) for x, y in map(middle, ROUTE)]
    poses, commands = [Pose(spots[0], rng.gauss(0, math.radians(5)))], []
    for forward, turn in person(spots, lambda: poses[-1], True, rng):
        commands.append((forward, turn))
        poses.append(poses[-1].moved(forward * STEP_SECONDS, turn * STEP_SECONDS))
    pictures = (noise.normal(view(pose, 2), 2).clip(0, 255).astype(np.uint8) for pose in poses)
    return list(zip(pictures, [*commands, (0.0, 0.0)], poses, strict=True))


def main(options: argparse.Namespace, folder: Path) -> None:
    bags = [record(drive(options.seed + number), folder / f"drive{number}") for number in range(100)]
    unseen = drive(options.seed + 100)
    test, pictures = record(unseen, folder / "unseen"), [folder / f"{step}.png" for step in range(len(unseen))]
    for (pixels, *_), file in zip(unseen, pictures, strict=True):
        Image.fromarray(pixels).save(file)
    for kind, words in KINDS.items():
        run, megabytes = folder / kind, []
        for first, last in [(0, 10), (10, 100)]:
            visuomotor("import", *bags[first:last], run, *words)
            visuomotor("train", run)
            megabytes.append((run / "policy.bin").stat().st_size / 1e6)
            score = visuomotor("score", run, test, "--set", "actions.blend=true").splitlines()[0].partition(": ")[2]
            print(f"{kind}, {last} drives: {megabytes[-1]:.1f} MB, {score}", flush=True)
        print(f"{kind}: {megabytes[1] / megabytes[0]:.2f} times the size")
        print(f"{kind}: {visuomotor('bench', 'decisions', run, *pictures)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="./dev bench repeats", description=__doc__)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--keep", type=Path, help="keep the bags and runs in this new folder")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(given, given.keep or Path(scratch))
