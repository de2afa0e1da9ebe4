"""What the benchmarks in furnished worlds share: routes, a scripted demonstration, and a judge of the true pose."""

import itertools
import math
import random
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import bags
import numpy as np
import rclpy
import yaml
from driving import STEP_SECONDS, Command, Place, Pose, Wheel, line_through, person
from nav_msgs.msg import Odometry
from nodes import Nodes
from std_msgs.msg import Bool
from visuomotor.msg import Episode

NEAR = 0.5
# The robot must stop by itself, so the world's own goal is put out of reach.
WORLD = {"goal.x": 1000.0, "slip": 0.05}
# No step is this long, in metres, so the robot was put down there.
JUMP = 0.5

Drive = list[tuple[np.ndarray, Command, Pose]]


@dataclass(eq=False)
class Route:
    name: str
    heading: float
    waypoints: list[Place]

    def starts(self, scatter: float, turned: float, anywhere: bool = False) -> dict[str, object]:
        places = line_through(self.waypoints, 0.2)[:-5] if anywhere else self.waypoints[:1]
        areas = [edge for x, y in places for edge in (x - scatter, x + scatter, y - scatter, y + scatter)]
        return {"starts.areas": areas, "starts.heading": self.heading, "starts.heading_spread": turned}

    def with_detour(self, spots: list[Place]) -> list[Place]:
        """Its waypoints, with the spots put in where they add least."""
        if not spots:
            return self.waypoints
        legs = itertools.pairwise(self.waypoints)
        added = [math.dist(a, spots[0]) + math.dist(spots[-1], b) - math.dist(a, b) for a, b in legs]
        after = added.index(min(added)) + 1
        return self.waypoints[:after] + spots + self.waypoints[after:]


def routes_of(world: Path) -> list[Route]:
    return [
        Route(route["name"], route["start"]["heading"], [(float(x), float(y)) for x, y in route["waypoints"]])
        for route in yaml.safe_load((world / "routes.yaml").read_text())["routes"]
    ]


@dataclass
class Trip:
    ending: str
    path: list[Pose]

    def places(self) -> list[Place]:
        return [pose.place for pose in self.path]

    def has_arrived_at(self, goal: Place) -> bool:
        return self.ending == Episode.ARRIVED and math.dist(self.path[-1].place, goal) <= NEAR

    def describe(self, goal: Place) -> str:
        return f"{self.ending.replace(Episode.TERMINATED, 'contact')} {math.dist(self.path[-1].place, goal):.2f}"


class Judge:
    """Hears the true pose, which the learner never sees, and the vetoes and contacts of timed steps."""

    def __init__(self, nodes: Nodes) -> None:
        self.node = rclpy.create_node("judge", namespace=nodes.namespace, enable_rosout=False)
        self.poses = list[Odometry]()
        self.vetoes, self.touches, self.blocked = 0, 0, False
        self.node.create_subscription(Odometry, "odom", self.poses.append, 100)
        self.node.create_subscription(Bool, "blocked", self.note_veto, 100)
        self.node.create_subscription(Bool, "bumper", self.feel, 100)

    def note_veto(self, blocked: Bool) -> None:
        self.vetoes, self.blocked = self.vetoes + (blocked.data and not self.blocked), blocked.data

    def feel(self, touching: Bool) -> None:
        self.touches += touching.data

    def path_of(self, episode: Episode) -> list[Pose]:
        """From where the robot was last put down."""
        ended = (episode.header.stamp.sec, episode.header.stamp.nanosec)
        path = [Pose.of(pose) for pose in self.poses if (pose.header.stamp.sec, pose.header.stamp.nanosec) <= ended]
        jumps = [at for at, (a, b) in enumerate(itertools.pairwise(path), 1) if math.dist(a.place, b.place) > JUMP]
        return path[max(jumps, default=0) :] if episode.ending != Episode.LOST else path[-episode.steps - 1 :]


def visuomotor(*words: object) -> str:
    return subprocess.run(["visuomotor", *map(str, words)], check=True, capture_output=True, text=True).stdout


@contextmanager
def served(nodes: Nodes, parameters: Mapping[str, object]) -> Iterator[None]:
    link = nodes.start("gazebo_world", WORLD | dict(parameters))
    yield
    nodes.stop(link)


def demonstrate(nodes: Nodes, legs: list[list[Place]], stick: bool, seed: int) -> list[Drive]:
    """Each leg goes on from where the last one ended."""
    wheel, drives, rng = Wheel(nodes), list[Drive](), random.Random(seed)
    wheel.reset()
    for waypoints in legs:
        drives.append([])
        for command in person(waypoints, wheel.pose, stick, rng):
            drives[-1].append((wheel.picture(), command, wheel.pose()))
            wheel.drive(command)
            if wheel.has_touched():
                sys.exit(f"the demonstration touched something at {wheel.pose().place}")
        drives[-1].append((wheel.picture(), (0.0, 0.0), wheel.pose()))
    wheel.node.destroy_node()
    return drives


def record(drive: Drive, bag: Path) -> Path:
    messages = []
    for step, (picture, command, _) in enumerate(drive, 1):
        messages += [bags.raw_frame(step * STEP_SECONDS, picture), bags.command(step * STEP_SECONDS, *command)]
    return bags.write_bag(bag, messages)
