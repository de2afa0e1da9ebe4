"""Learns a task from nothing over ROS 2 topics, then tests the policy from new starts."""

import argparse
import signal
import subprocess
import sys
import time
from pathlib import Path

import rclpy
from episodes import act_for, learn
from nodes import CHECKOUT, WORLD_CONFIGS, Nodes, Process, configs
from visuomotor.msg import Episode

STARTS = 50
PASS_MARK = 45
# Interactions. The hybrid needs fewer in the built-in room.
USUAL, QUICK = 3000, 1000


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev demo|gazebo", description=__doc__)
    parser.add_argument("simulator", choices=["room", "gazebo"], help=argparse.SUPPRESS)
    parser.add_argument("--algorithm", choices=["rlvc", "vapi", "hybrid"])
    parser.add_argument("--interactions", type=int, help=f"to learn from ({USUAL}; {QUICK} for the plain demo)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--params", type=Path, help="a parameter file to lay over the task's")
    parser.add_argument("--run-dir", type=Path, help="resumed if it exists (a new folder under runs/)")
    parser.add_argument("--world", choices=["room", "obstacles"], default="room", help="for Gazebo")
    parser.add_argument("--timed", type=float, metavar="SPEED", help="timed steps, at SPEED times real time")
    options = parser.parse_args()
    if options.interactions is None:
        is_plain = options.simulator == "room" and options.algorithm in (None, "hybrid")
        options.interactions = QUICK if is_plain and not (options.params or options.timed or options.run_dir) else USUAL
    if options.interactions < 1 or (options.simulator == "room" and options.world != "room"):
        parser.error("--interactions must be positive, and only Gazebo has other worlds")
    return options


class Demo:
    def __init__(self, options: argparse.Namespace, nodes: Nodes) -> None:
        self.options = options
        self.nodes = nodes
        self.run_dir = (options.run_dir or CHECKOUT / "runs" / time.strftime("demo-%Y%m%d-%H%M%S")).resolve()
        self.picture = self.run_dir / "paths.png"

    def start_world(self, seed: int, picture: Path | str) -> Process:
        parameters = {"seed": seed, "paths_picture": picture, "time_scale": self.options.timed or 1.0}
        return self.nodes.start("gazebo_world" if self.options.simulator == "gazebo" else "simulator", parameters)

    def learn(self) -> None:
        options = self.options
        print(f"Learning from {options.interactions} interactions", flush=True)
        world = self.start_world(options.seed, "")
        parameters = {"run_dir": self.run_dir, "seed": options.seed, "stop_after.interactions": options.interactions}
        learn(self.nodes, parameters | ({"algorithm": options.algorithm} if options.algorithm else {}))
        self.nodes.stop(world)

    def count_successes(self) -> int:
        print(f"Driving greedily from {STARTS} new starts", flush=True)
        world = self.start_world(self.options.seed + 1_000_000, self.picture)
        episodes = act_for(self.nodes, self.run_dir, STARTS)
        self.nodes.stop(world)
        # Only the goal's reward can make a return positive.
        return sum(episode.ending == Episode.TERMINATED and episode.total_reward > 0 for episode in episodes)


def main() -> int:
    options = parse_arguments()
    rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    files = configs(*WORLD_CONFIGS[options.world], *(["timed"] if options.timed else []))
    with Nodes(files=files + ([options.params] if options.params else [])) as nodes:
        demo = Demo(options, nodes)
        if options.simulator == "gazebo":
            nodes.start_gazebo(options.world)
            if options.timed:
                nodes.start("referee")
        demo.learn()
        successes = demo.count_successes()
    subprocess.run(["visuomotor", "report", demo.run_dir], check=True, stdout=subprocess.DEVNULL)
    print(f"The paths: {demo.picture}")
    print(f"What it learned: {demo.run_dir / 'report.html'}")
    print(f"Reached the goal: {successes}/{STARTS}")
    return 0 if successes >= PASS_MARK else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except ChildProcessError as error:
        sys.exit(f"demo: {error}")
