"""How soon a new goal gives its first command, in a large run with many places.

The run is one random tour of a grid of corridors.
"""

import argparse
import array
import itertools
import math
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import rclpy
from geometry_msgs.msg import Twist
from rclpy.action import ActionClient
from sensor_msgs.msg import Image

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tools"))
from corridors import HEIGHT, JUNCTIONS, WIDTH, middle, view
from driving import STEP_SECONDS, Command, Pose, person
from furnished import record, visuomotor
from nodes import Nodes
from visuomotor.action import GoTo
from visuomotor.msg import Status


def wander(rng: random.Random) -> Iterator[tuple[Command, Pose]]:
    before, (x, y), pose = (0, 0), (0, 0), Pose(middle((0, 0)), 0.0)

    def now() -> Pose:
        return pose

    while True:
        beside = [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]
        onward = [junction for junction in beside if junction != before and {*junction} <= {*range(JUNCTIONS)}]
        before, (x, y) = (x, y), rng.choice(onward)
        for forward, turn in person([pose.place, middle((x, y))], now, False, rng):
            yield (forward, turn), pose
            pose = pose.moved(forward * STEP_SECONDS, turn * STEP_SECONDS)


def teach(tour: list[tuple[Command, Pose]], places: int, folder: Path) -> None:
    each = len(tour) // places
    with tempfile.TemporaryDirectory() as bags:
        for place in range(places):
            drive = [(view(pose), command, pose) for command, pose in tour[place * each : (place + 1) * each + 1]]
            drive[-1] = (drive[-1][0], (0.0, 0.0), drive[-1][2])
            bag = record(drive, Path(bags) / str(place))
            visuomotor("import", bag, folder, "--goal-at-end", "--place", f"place {place}")
    began = time.monotonic()
    visuomotor("train", folder)
    print(f"Training took {time.monotonic() - began:.0f} s", flush=True)


class Robot:
    """It stands wherever it is put, and notes when it is told to move."""

    def __init__(self, nodes: Nodes, pose: Pose) -> None:
        self.nodes, self.node = nodes, rclpy.create_node("robot", namespace=nodes.namespace)
        self.pose, self.is_moving, self.rng = pose, False, np.random.default_rng(0)
        self.frames = self.node.create_publisher(Image, "image", 1)
        self.goals = ActionClient(self.node, GoTo, "learner/go_to")
        self.node.create_subscription(Twist, "cmd_vel", self.obey, 10)
        self.node.create_timer(1 / 15, self.look)

    def obey(self, command: Twist) -> None:
        self.is_moving = bool(command.linear.x or command.angular.z)

    def look(self) -> None:
        pixels = array.array("B", (view(self.pose) ^ self.rng.integers(0, 2, (HEIGHT, WIDTH), np.uint8)).tobytes())
        frame = Image(width=WIDTH, height=HEIGHT, step=WIDTH, encoding="mono8", data=pixels)
        frame.header.stamp = self.node.get_clock().now().to_msg()
        self.frames.publish(frame)

    def seconds_until(self, done: Callable[[], object]) -> float:
        began = time.monotonic()
        while not done():
            rclpy.spin_once(self.node, timeout_sec=0.1)
            self.nodes.check()
        return time.monotonic() - began

    def seconds_to_move(self, place: str) -> float:
        """Infinite if the errand ended with no command."""
        ready = time.monotonic() + 1.5
        self.seconds_until(lambda: time.monotonic() > ready)
        sent = self.goals.send_goal_async(GoTo.Goal(place=place))
        seconds = self.seconds_until(sent.done)
        result = sent.result().get_result_async()
        seconds += self.seconds_until(lambda: self.is_moving or result.done())
        has_moved = self.is_moving
        sent.result().cancel_goal_async()
        self.seconds_until(lambda: result.done() and not self.is_moving)
        return seconds if has_moved else math.inf


def main(options: argparse.Namespace, folder: Path) -> None:
    rng = random.Random(options.seed)
    tour = list(itertools.islice(wander(rng), options.steps + 1))
    if not (folder / "policy.bin").exists():
        teach(tour, options.places, folder)
    with Nodes() as nodes:
        robot, seconds, statuses = Robot(nodes, tour[0][1]), [], list[Status]()
        robot.node.create_subscription(Status, "learner/status", statuses.append, 1)
        nodes.start("learner", {"run_dir": folder, "mode": "act"})
        loading = robot.seconds_until(lambda: robot.goals.server_is_ready() and statuses and statuses[-1].places)
        print(f"The node had its policy after {loading:.1f} s")
        for _ in range(options.goals):
            _, robot.pose = rng.choice(tour)
            seconds.append(robot.seconds_to_move(f"place {rng.randrange(options.places)}"))
    print(f"From a goal to its first command: median {statistics.median(seconds):.2f} s, most {max(seconds):.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="./dev bench first_command", description=__doc__)
    parser.add_argument("--steps", type=int, default=30_000)
    parser.add_argument("--places", type=int, default=50)
    parser.add_argument("--goals", type=int, default=20, help="each from a new spot on the tour (%(default)s)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="keep the run in this folder, or use the one that is there")
    given = parser.parse_args()
    rclpy.init()
    with tempfile.TemporaryDirectory() as scratch:
        main(given, (given.keep or Path(scratch) / "run").resolve())
