"""One scripted drive along a route in Gazebo, imported from a bag, and then repeated beside a plain baseline.

WORLD is a folder with world.sdf, routes.yaml, any models, and perhaps changed.sdf: the same place in another light.
"""

import argparse
import math
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rclpy
import yaml

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tools"))
import bags
from correlation import Repeater
from driving import STEP_SECONDS, Command, Pose, Wheel, line_through, person
from episodes import act_for
from nav_msgs.msg import Odometry
from nodes import Nodes, configs
from visuomotor.msg import Episode

CASES = ["same", "changed", "anywhere"]
SCATTER, TURNED, NEAR = 0.3, math.radians(20), 0.5
MOST_STEPS = 400
# The robot must stop by itself, so the world's own goal is put out of reach.
WORLD = {"goal.x": 1000.0, "slip": 0.05}

Drive = list[tuple[np.ndarray, Command]]


@dataclass
class Trip:
    ending: str
    path: list[Pose]


class Route:
    def __init__(self, world: Path, name: str) -> None:
        routes = {route["name"]: route for route in yaml.safe_load((world / "routes.yaml").read_text())["routes"]}
        if name not in routes:
            sys.exit(f"route: {world} has the routes {', '.join(routes)}")
        self.name, self.heading = name, routes[name]["start"]["heading"]
        self.waypoints = [(float(x), float(y)) for x, y in routes[name]["waypoints"]]

    def starts(self, scatter: float, turned: float, anywhere: bool = False) -> dict[str, object]:
        places = line_through(self.waypoints, 0.2)[:-5] if anywhere else self.waypoints[:1]
        areas = [edge for x, y in places for edge in (x - scatter, x + scatter, y - scatter, y + scatter)]
        return {"starts.areas": areas, "starts.heading": self.heading, "starts.heading_spread": turned}

    def summary(self, trips: list[Trip]) -> str:
        misses = [math.dist(trip.path[-1].place, self.waypoints[-1]) for trip in trips]
        good = [trip.ending == Episode.ARRIVED and miss <= NEAR for trip, miss in zip(trips, misses, strict=True)]
        endings = [trip.ending.replace(Episode.TERMINATED, "contact") for trip in trips]
        each = ", ".join(f"{ending} {miss:.2f}" for ending, miss in zip(endings, misses, strict=True))
        return f"{sum(good)}/{len(trips)} (each ending, and its metres from the goal: {each})"


@contextmanager
def served(nodes: Nodes, parameters: Mapping[str, object]) -> Iterator[None]:
    link = nodes.start("gazebo_world", WORLD | dict(parameters))
    yield
    nodes.stop(link)


def demonstrate(nodes: Nodes, route: Route, options: argparse.Namespace) -> Drive:
    with served(nodes, route.starts(0.0, 0.0) | {"seed": options.seed}):
        wheel, drive = Wheel(nodes), []
        wheel.reset()
        for command in person(route.waypoints, wheel.pose, options.stick, random.Random(options.seed)):
            drive.append((wheel.picture(), command))
            wheel.drive(command)
            if wheel.has_touched():
                sys.exit(f"route: the demonstration of {route.name} touched something")
        drive.append((wheel.picture(), (0.0, 0.0)))
        wheel.node.destroy_node()
    return drive


def teach(drive: Drive, run_dir: Path) -> None:
    messages = []
    for step, (picture, command) in enumerate(drive, 1):
        messages += [bags.raw_frame(step * STEP_SECONDS, picture), bags.command(step * STEP_SECONDS, *command)]
    bag = bags.write_bag(run_dir.with_suffix(".bag"), messages)
    for words in (["import", str(bag), str(run_dir), "--goal-at-end"], ["train", str(run_dir)]):
        subprocess.run(["visuomotor", *words], check=True, capture_output=True)


def repeat(nodes: Nodes, run_dir: Path, count: int) -> list[Trip]:
    node, poses = rclpy.create_node("judge", namespace=nodes.namespace), list[Odometry]()
    node.create_subscription(Odometry, "odom", poses.append, 100)
    episodes = act_for(nodes, run_dir, count, node)
    node.destroy_node()
    trips = []
    for episode in episodes:
        ended = (episode.header.stamp.sec, episode.header.stamp.nanosec)
        before = [pose for pose in poses if (pose.header.stamp.sec, pose.header.stamp.nanosec) <= ended]
        trips.append(Trip(episode.ending, [Pose.of(pose) for pose in before[-episode.steps - 1 :]]))
    return trips


def repeat_by_correlation(nodes: Nodes, drive: Drive, count: int) -> list[Trip]:
    wheel, repeater, trips = Wheel(nodes), Repeater(drive), []
    for _ in range(count):
        wheel.reset()
        repeater.begin()
        trip = Trip(Episode.MAX_STEPS, [wheel.pose()])
        while len(trip.path) <= MOST_STEPS and trip.ending == Episode.MAX_STEPS:
            if command := repeater.command(wheel.picture()):
                wheel.drive(command)
                trip.path.append(wheel.pose())
            if not command or wheel.has_touched():
                trip.ending = Episode.TERMINATED if command else Episode.ARRIVED
        trips.append(trip)
    wheel.node.destroy_node()
    return trips


def try_case(nodes: Nodes, case: str, route: Route, drive: Drive, run_dir: Path, options: argparse.Namespace) -> None:
    starts = route.starts(0.1, math.pi, anywhere=True) if case == "anywhere" else route.starts(SCATTER, TURNED)
    starts["seed"] = options.seed + 1_000_000
    with served(nodes, starts):
        print(f"{route.name}, {case}: {route.summary(repeat(nodes, run_dir, options.starts))}", flush=True)
    # It has no way to find itself, so it is started only at the start.
    if case != "anywhere" and not options.no_baseline:
        with served(nodes, starts):
            trips = repeat_by_correlation(nodes, drive, options.starts)
        print(f"{route.name}, {case}, baseline: {route.summary(trips)}", flush=True)


def try_elsewhere(nodes: Nodes, route: Route, run_dir: Path, options: argparse.Namespace) -> None:
    other = yaml.safe_load((options.elsewhere / "routes.yaml").read_text())["routes"][0]["name"]
    with served(nodes, Route(options.elsewhere, other).starts(0.1, math.pi, anywhere=True) | {"seed": options.seed}):
        trips = repeat(nodes, run_dir, options.starts)
    lost = sum(trip.ending == Episode.LOST for trip in trips)
    furthest = max(math.dist(trip.path[0].place, pose.place) for trip in trips for pose in trip.path)
    print(f"{route.name}, elsewhere: lost in {lost}/{len(trips)}, at most {furthest:.2f} m from its start", flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench route", description=__doc__)
    parser.add_argument("world", type=Path, metavar="WORLD")
    parser.add_argument("routes", nargs="+", metavar="ROUTE")
    parser.add_argument("--cases", nargs="*", choices=CASES, default=CASES)
    parser.add_argument("--elsewhere", type=Path, metavar="WORLD", help="also put it down in this other world")
    parser.add_argument("--starts", type=int, default=10, help="for each case (%(default)s)")
    parser.add_argument("--stick", action="store_true", help="demonstrate smoothly, and not with keys")
    parser.add_argument("--no-baseline", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="keep the bags, run folders and log in this new folder")
    return parser.parse_args()


def main(options: argparse.Namespace, folder: Path) -> None:
    routes = [Route(options.world, name) for name in options.routes]
    with (folder / "nodes.log").open("wb") as log, Nodes(files=configs("route"), log=log) as nodes:
        gazebo = nodes.start_gazebo("world", options.world)
        drives = {route: demonstrate(nodes, route, options) for route in routes}
        for route, drive in drives.items():
            teach(drive, folder / route.name)
        for case in sorted(options.cases, key=lambda case: case == "changed"):
            if case == "changed":
                nodes.stop(gazebo)
                gazebo = nodes.start_gazebo("changed", options.world)
            for route, drive in drives.items():
                try_case(nodes, case, route, drive, folder / route.name, options)
        if options.elsewhere:
            nodes.stop(gazebo)
            nodes.start_gazebo("world", options.elsewhere)
            for route in routes:
                try_elsewhere(nodes, route, folder / route.name, options)


if __name__ == "__main__":
    given = parse_arguments()
    given.world, given.elsewhere = given.world.resolve(), given.elsewhere and given.elsewhere.resolve()
    rclpy.init()
    with tempfile.TemporaryDirectory() as scratch:
        kept = (given.keep or Path(scratch)).resolve()
        kept.mkdir(parents=True, exist_ok=True)
        main(given, kept)
