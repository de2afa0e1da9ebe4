"""Checks bag imports at full size, against the live node and a scripted driver.

./dev bench imports {recorded,drives,large} SCRATCH_DIR
"""

import argparse
import math
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from nav_msgs.msg import Odometry
from rclpy.serialization import serialize_message
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger
from visuomotor.msg import Decision, Reward

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tools"))
from bags import Message, command, raw_frame, reward, stored_steps, write_bag
from demo import STARTS, Demo
from nodes import Nodes, configs
from recorder import record_room

ROOM = ("--params", *configs("room"))
GOAL, SPEED, TURN = (3.2, 3.2), 0.6, 1.047


def visuomotor(*arguments: object) -> None:
    subprocess.run(["visuomotor", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def report_success(run: Path, algorithm: str, seed: int) -> None:
    visuomotor("train", run, "--algorithm", algorithm)
    with Nodes(files=configs("room")) as nodes:
        options = argparse.Namespace(run_dir=run, seed=seed, simulator="room", timed=None)
        print(f"{run.name}, {algorithm}: {Demo(options, nodes).count_successes()}/{STARTS}", flush=True)


def recorded(folder: Path, options: argparse.Namespace) -> None:
    """A run of the node, recorded with and without its own topics, beside what the node stored."""
    parameters = {"stop_after.interactions": options.interactions, "seed": options.seed}
    messages = record_room(folder / "live", parameters, options.sync)
    live = stored_steps(folder / "live")
    bags = {"mcap": (messages, "mcap"), "sqlite3": (messages, "sqlite3")}
    if options.sync == "timed":
        bags["cmd_vel_only"] = ([message for message in messages if "learner" not in message.topic], "mcap")
    for name, (kept, storage) in bags.items():
        bag = write_bag(folder / f"{name}_bag", kept, storage)
        visuomotor("import", bag, folder / name, *ROOM, "--set", f"step.sync={options.sync}")
        steps = stored_steps(folder / name)
        same = [sum(a[field] == b[field] for a, b in zip(live, steps, strict=False)) for field in (1, 2)]
        print(f"{name}: {len(steps)} steps for {len(live)} stored; {same[0]} same actions, {same[1]} same rewards")
    for algorithm in options.algorithms:
        for name in ("live", "mcap"):
            report_success(folder / name, algorithm, options.seed)


class Driver:
    """Steers the lockstep simulator for the goal by its true pose, and notes a 10 Hz recording of that."""

    def __init__(self, namespace: str) -> None:
        self.node = rclpy.create_node("driver", namespace=namespace)
        self.latest: dict[str, Any] = {}
        for kind, topic in [(Image, "image"), (Reward, "reward"), (Odometry, "odom")]:
            self.node.create_subscription(kind, topic, lambda got, topic=topic: self.latest.update({topic: got}), 10)
        self.decisions = self.node.create_publisher(Decision, "learner/decision", 10)
        self.reset = self.node.create_client(Trigger, "reset")
        self.reset.wait_for_service()
        while not self.decisions.get_subscription_count() or "odom" not in self.latest:
            self.reset.call_async(Trigger.Request())
            rclpy.spin_once(self.node, timeout_sec=0.3)
        for _ in range(50):
            rclpy.spin_once(self.node, timeout_sec=0.02)

    def next_scene(self) -> None:
        def stamps() -> set[tuple[int, int]]:
            return {(got.header.stamp.sec, got.header.stamp.nanosec) for got in self.latest.values()}

        previous = stamps()
        while len(stamps()) > 1 or stamps() <= previous:
            rclpy.spin_once(self.node, timeout_sec=0.1)

    def steer(self) -> tuple[float, float]:
        pose = self.latest["odom"].pose.pose
        bearing = math.atan2(GOAL[1] - pose.position.y, GOAL[0] - pose.position.x)
        off_course = math.remainder(bearing - 2 * math.atan2(pose.orientation.z, pose.orientation.w), math.tau)
        return (SPEED, 0.0) if abs(off_course) < 0.3 else (0.0, math.copysign(TURN, off_course))

    def drive(self) -> Iterator[Message]:
        self.reset.call_async(Trigger.Request())
        for tick in range(1000):
            self.next_scene()
            frame, arrived = self.latest["image"], self.latest["reward"].terminated
            yield Message(tick * 100_000_000, "/image", "sensor_msgs/msg/Image", serialize_message(frame))
            if tick % 5 == 0:
                speeds = self.steer()
            yield command(tick / 10, *((0.0, 0.0) if arrived else speeds))
            if arrived:
                return
            decision = Decision(header=frame.header)
            decision.command.linear.x, decision.command.angular.z = speeds
            self.decisions.publish(decision)


def drives(folder: Path, options: argparse.Namespace) -> None:
    """Ten drives to the goal, with no reward topic."""
    with Nodes("/drives", configs("room")) as nodes:
        nodes.start("simulator", {"step.duration": 0.1, "seed": options.seed})
        driver = Driver(nodes.namespace)
        bags = [write_bag(folder / f"drive{number}", driver.drive()) for number in range(10)]
    visuomotor("import", *bags, folder / "drives", "--goal-at-end", *ROOM)
    print(f"{len(stored_steps(folder / 'drives'))} steps")
    for algorithm in options.algorithms:
        report_success(folder / "drives", algorithm, options.seed)


def large(folder: Path, _: argparse.Namespace) -> None:
    """The time and memory that importing 0.2 GB and 2 GB takes."""

    def messages(frames: int) -> Iterator[Message]:
        rng = np.random.default_rng(0)
        for tick in range(frames):
            yield raw_frame(tick / 30, rng.integers(0, 256, (48, 64), np.uint8).repeat(15, 0).repeat(15, 1))
            yield from [command(tick / 30, 0.2, 0.0), reward(tick / 30, -0.1)]

    for storage in ("mcap", "sqlite3"):
        for frames in (300, 3000):
            bag = write_bag(folder / f"{storage}{frames}", messages(frames), storage)
            began = time.monotonic()
            # GNU time, because a child of this process would be charged with this process's memory.
            measure = ["/usr/bin/time", "--format=%M", f"--output={folder / 'kilobytes'}"]
            subprocess.run([*measure, "visuomotor", "import", str(bag), f"{bag}_run"], check=True)
            (file,) = (file for file in bag.iterdir() if file.suffix != ".yaml")
            size, peak = file.stat().st_size / 1e9, int((folder / "kilobytes").read_text()) / 1000
            print(f"{storage}, {size:.2f} GB: {time.monotonic() - began:.1f} s, {peak:.0f} MB at most", flush=True)
            os.remove(file)


def main() -> None:
    checks = {check.__name__: check for check in (recorded, drives, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--algorithms", nargs="*", default=["hybrid"])
    parser.add_argument("--interactions", type=int, default=2000)
    parser.add_argument("--sync", choices=["lockstep", "timed"], default="lockstep")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.folder.mkdir(parents=True)
    rclpy.init()
    checks[options.check](options.folder.resolve(), options)


if __name__ == "__main__":
    main()
