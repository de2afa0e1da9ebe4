"""Every command, and the node, on runs of more and more steps, of which no two show the same picture.

The largest of the default runs takes 6 GB.
"""

import argparse
import itertools
import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO

import rclpy
from std_srvs.srv import Trigger
from visuomotor.msg import Decision, Episode
from visuomotor.srv import NamePlace

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tools"))
from driving import Pose
from episodes import act_for
from furnished import record, visuomotor
from nodes import Nodes, configs
from panoramas import Panoramas, write_walk
from usage import Usage, peak_megabytes, thread_seconds, written_megabytes

# A CSV file has at most this many steps, so that its pictures need little room.
PIECE = 10_000
EPISODE_STEPS, FEWEST_EPISODES = 10, 30
# The node adds this share to the run, so that it saves its policy at least once.
ADDED = 0.025
TEST_SEED = 1 << 30
BY_REWARD = {"arrival.by": "reward"}

Figures = dict[str, float]


def build(world: Panoramas, steps: int, run: Path) -> Figures:
    usage = Usage()
    for done in range(0, steps, PIECE):
        with tempfile.TemporaryDirectory(dir=run.parent) as folder:
            usage.add("import", write_walk(world, min(PIECE, steps - done), steps + done, Path(folder)), run)
    stored = (run / "run.sqlite").stat().st_size
    return {
        "import, CPU s": usage.cpu_seconds,
        "Stored, MB": stored / 1e6,
        "Written over stored": usage.written_bytes / stored,
    }


def commands(world: Panoramas, run: Path, scratch: Path) -> Figures:
    write_walk(world, 100, TEST_SEED, scratch)
    pictures = [scratch / f"{step}.jpg" for step in range(100)]
    bag = record([(world.step(1)[0], (0.0, 0.5), Pose((0, 0), 0)) for _ in range(100)], scratch / "bag")
    figures = {"train, CPU s": Usage().add("train", run, "--threads", 1).cpu_seconds}
    figures["Policy, MB"] = (run / "policy.bin").stat().st_size / 1e6
    others: list[list[object]] = [
        ["inspect"],
        ["places"],
        ["act", pictures[0]],
        ["score", bag],
        ["report"],
        ["rollback", 1],
    ]
    for name, *words in others:
        figures[f"{name}, CPU s"] = min(Usage().add(name, run, *words).cpu_seconds for _ in range(3))
    figures["export, CPU s"] = Usage().add("export", run, scratch / "export").cpu_seconds
    delays = json.loads(visuomotor("bench", "decisions", run, *pictures))
    return figures | {f"Decision over SIFT, {part}": delays[f"decision_{part}_ratio"] for part in ("median", "p99")}


class Session:
    """The learner in lockstep with the world, where each episode waits for the refinement and the save before it."""

    def __init__(self, nodes: Nodes, run: Path, mode: str) -> None:
        self.nodes, self.node = nodes, rclpy.create_node("clock", namespace=nodes.namespace)
        self.decisions, self.episodes = list[Decision](), list[Episode]()
        self.node.create_subscription(Decision, "learner/decision", self.decisions.append, 100)
        self.node.create_subscription(Episode, "learner/episode", self.episodes.append, 100)
        began = time.monotonic()
        self.learner = nodes.start(
            "learner", {"run_dir": run, "mode": mode, "episode.max_steps": EPISODE_STEPS} | BY_REWARD
        )
        self.wait(lambda: self.decisions)
        self.ready_seconds = time.monotonic() - began

    def wait(self, done: Callable[[], object]) -> None:
        while not done():
            rclpy.spin_once(self.node, timeout_sec=0.1)
            self.nodes.check()

    def refinements(self, episodes: int) -> list[float]:
        """The CPU milliseconds that follow each of so many episodes."""
        totals = [thread_seconds(self.learner.pid, "refining")]
        while len(totals) <= episodes:
            self.wait(lambda: len(self.episodes) >= len(totals))
            self.decisions.clear()
            # The first may be the last of the episode that has ended.
            self.wait(lambda: len(self.decisions) > 1)
            totals.append(thread_seconds(self.learner.pid, "refining"))
        return [1e3 * (after - before) for before, after in itertools.pairwise(totals)]

    def call(self, kind: type, service: str, **fields: str) -> float:
        client = self.node.create_client(kind, f"learner/{service}")
        self.wait(client.service_is_ready)
        began, answer = time.monotonic(), client.call_async(kind.Request(**fields))  # type: ignore[attr-defined]
        self.wait(answer.done)
        return 1e3 * (time.monotonic() - began)

    def close(self) -> None:
        self.nodes.stop(self.learner)
        self.node.destroy_node()


def node(nodes: Nodes, run: Path, steps: int) -> Figures:
    tests = act_for(nodes, run, 200, parameters={"episode.max_steps": 30} | BY_REWARD)
    figures = {"Doors found, %": 100 * statistics.mean(each.ending == Episode.TERMINATED for each in tests)}
    acting = Session(nodes, run, "act")
    acting.wait(lambda: len(acting.episodes) >= FEWEST_EPISODES)
    figures["Ready to act, s"] = acting.ready_seconds
    figures["Acting, MB"] = peak_megabytes(acting.learner.pid)
    acting.close()

    learning = Session(nodes, run, "learn")
    costs = learning.refinements(max(FEWEST_EPISODES, int(ADDED * steps / EPISODE_STEPS)))
    figures |= {
        "Ready to learn, s": learning.ready_seconds,
        "Learning, MB": peak_megabytes(learning.learner.pid),
        "Refining, mean CPU ms": statistics.mean(costs),
        "Refining, median CPU ms": statistics.median(costs),
        "Refining, first CPU ms": costs[0],
        "Refining, longest CPU ms": max(costs),
        "Written in an episode, mean MB": written_megabytes(learning.learner.pid) / len(learning.episodes),
        "~/stop, ms": learning.call(Trigger, "stop"),
        "~/start, ms": learning.call(Trigger, "start"),
        "~/name_place, ms": learning.call(NamePlace, "name_place", name="here"),
    }
    learning.close()
    return figures


def measure(options: argparse.Namespace, folder: Path, log: IO[bytes]) -> list[Figures]:
    world, columns = Panoramas(options.panoramas), []
    for steps in options.steps:
        run = folder / f"r{steps}"
        figures = {} if run.exists() else build(world, steps, run)
        with tempfile.TemporaryDirectory(dir=folder) as scratch, Nodes(files=configs("gym"), log=log) as nodes:
            copy = Path(shutil.copytree(run, Path(scratch) / "run")) if options.keep else run
            figures |= commands(world, copy, Path(scratch))
            nodes.start(
                "gym_world", {"world": "Panoramas", "module": "panoramas", "arguments.folder": options.panoramas}
            )
            figures |= node(nodes, copy, steps)
            figures["drop, CPU s"] = Usage().add("drop", copy, 1).cpu_seconds
        print(steps, json.dumps(figures), file=sys.stderr, flush=True)
        columns.append(figures)
    return columns


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench growth", description=__doc__)
    parser.add_argument("panoramas", help="a folder of equirectangular JPEG files")
    parser.add_argument("--steps", type=int, nargs="+", default=[1000, 10_000, 100_000])
    parser.add_argument("--keep", type=Path, help="keep the imported runs in this folder, or use those that are there")
    options = parser.parse_args()
    os.environ["PYTHONPATH"] += f":{Path(__file__).resolve().parent}"
    rclpy.init()
    with tempfile.TemporaryDirectory() as scratch, ((options.keep or Path(scratch)) / "nodes.log").open("wb") as log:
        columns = measure(options, options.keep or Path(scratch), log)
    print("| Steps |", " | ".join(f"{steps:,}" for steps in options.steps), "| Growth |")
    for name in (name for name in columns[0] if all(name in column for column in columns)):
        row = [column[name] for column in columns]
        ratios = ", ".join(f"{after / before:.1f}" for before, after in itertools.pairwise(row) if before)
        print(f"| {name} |", " | ".join(f"{float(f'{figure:.3g}'):g}" for figure in row), f"| {ratios} |")


if __name__ == "__main__":
    main()
