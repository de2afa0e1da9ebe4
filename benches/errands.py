"""One scripted tour of a world in Gazebo that names places, and then errands between them, one after another.

WORLD is a folder as for `./dev bench route`. The tour goes out and back along each of its routes.
"""

import argparse
import itertools
import json
import math
import random
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import rclpy
from rclpy.action import ActionClient

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tools"))
from driving import STEP_SECONDS, Place, Pose, length, line_through
from furnished import Judge, Route, Trip, demonstrate, record, routes_of, served, visuomotor
from nodes import Nodes, configs
from visuomotor.action import GoTo

# Two spots of the tour that are within this many metres are joined, in either direction.
JOINED = 0.25


def fork(route: Route, other: Route) -> tuple[list[Place], list[Place]]:
    """The waypoints of each from where they part."""
    line = line_through(other.waypoints, 0.02)
    shared = itertools.takewhile(lambda a: min(math.dist(a, b) for b in line) < 0.03, line_through(route.waypoints))
    parting = [route.waypoints[0], *shared][-1]

    def rest(waypoints: list[Place]) -> list[Place]:
        slack = [
            math.dist(a, parting) + math.dist(parting, b) - math.dist(a, b) for a, b in itertools.pairwise(waypoints)
        ]
        return [parting, *waypoints[slack.index(min(slack)) + 1 :]]

    return rest(route.waypoints), rest(other.waypoints)


def tour_of(routes: list[Route]) -> dict[str, list[Place]]:
    """The waypoints to each place: the first route's middle, each route's end, and the start."""
    first = routes[0].waypoints
    at = len(first) // 2
    middle = ((first[at - 1][0] + first[at][0]) / 2, (first[at - 1][1] + first[at][1]) / 2)
    legs = {"halfway": [*first[:at], middle], routes[0].name: [middle, *first[at:]]}
    for route, following in itertools.pairwise(routes):
        back, onward = fork(route, following)
        legs[following.name] = back[::-1] + onward[1:]
    return legs | {"home": routes[-1].waypoints[::-1]}


def teach(nodes: Nodes, routes: list[Route], folder: Path, options: argparse.Namespace) -> dict[str, list[Place]]:
    """Returns the true path to each place. A folder that holds the tour already is not driven again."""
    truth = folder / "tour.json"
    if not truth.exists():
        legs = tour_of(routes)
        with served(nodes, routes[0].starts(0.0, 0.0) | {"seed": options.seed}):
            drives = dict(zip(legs, demonstrate(nodes, list(legs.values()), options.stick, options.seed), strict=True))
        for name, drive in drives.items():
            record(drive, folder / f"{name}.bag")
        truth.write_text(json.dumps({name: [pose.place for _, _, pose in drive] for name, drive in drives.items()}))
    paths = {name: [(x, y) for x, y in path] for name, path in json.loads(truth.read_text()).items()}
    for name in paths:
        visuomotor("import", folder / f"{name}.bag", folder / "run", "--goal-at-end", "--place", name)
    visuomotor("train", folder / "run")
    return paths


def shortest(paths: dict[str, list[Place]], start: Place, goal: Place) -> float:
    """Over the floor that the tour covered."""
    spots = np.array([start, goal, *itertools.chain(*paths.values())])
    apart = np.linalg.norm(spots[:, None] - spots, axis=2)
    steps = np.where(apart <= JOINED, apart, np.inf)
    steps[0] = np.where(apart[0] <= np.sort(apart[0])[1] + JOINED, apart[0], np.inf)
    metres = steps[0]
    while not np.array_equal(metres, nearer := (metres[:, None] + steps).min(0)):
        metres = nearer
    return float(metres[1])


def run_errands(nodes: Nodes, run_dir: Path, names: list[str]) -> list[Trip]:
    learner, judge, trips = nodes.start("learner", {"run_dir": run_dir, "mode": "act"}), Judge(nodes), []
    client = ActionClient(judge.node, GoTo, "learner/go_to")
    while not (client.server_is_ready() and judge.node.count_publishers("odom")):
        rclpy.spin_once(judge.node, timeout_sec=0.2)
        nodes.check()
    for name in names:
        del judge.poses[:-1]
        rclpy.spin_until_future_complete(judge.node, goal := client.send_goal_async(GoTo.Goal(place=name)))
        result = goal.result().get_result_async()
        while not result.done():
            rclpy.spin_once(judge.node, timeout_sec=0.2)
            nodes.check()
        trips.append(Trip(result.result().result.ending, [Pose.of(pose) for pose in judge.poses]))
    nodes.stop(learner)
    client.destroy()
    judge.node.destroy_node()
    return trips


def summary(paths: dict[str, list[Place]], names: list[str], trips: list[Trip]) -> str:
    goals = [paths[name][-1] for name in names]
    done = [(trip, goal) for trip, goal in zip(trips, goals, strict=True) if trip.has_arrived_at(goal)]
    ratios = [length(trip.places()) / shortest(paths, trip.path[0].place, goal) for trip, goal in done] or [math.nan]
    toured = set(itertools.pairwise(["home", *paths]))
    new = sum(pair not in toured for pair in itertools.pairwise(["home", *names]))
    each = ", ".join(f"{name} {trip.describe(goal)}" for name, trip, goal in zip(names, trips, goals, strict=True))
    return (
        f"{len(done)}/{len(trips)}, {new} of them never driven; paths {statistics.fmean(ratios):.2f} times the "
        f"shortest, and at most {max(ratios):.2f} (each ending, and its metres from the place: {each})"
    )


def main(options: argparse.Namespace, folder: Path) -> None:
    routes, rng = routes_of(options.world), random.Random(options.seed)
    with (folder / "nodes.log").open("wb") as log, Nodes(files=configs("errands"), log=log) as nodes:
        gazebo = nodes.start_gazebo("world", options.world)
        paths = teach(nodes, routes, folder, options)
        minutes = sum(len(path) - 1 for path in paths.values()) * STEP_SECONDS / 60
        print(f"A tour of {minutes:.1f} minutes named {', '.join(paths)}", flush=True)
        if options.keep:
            print(f"Its map: {visuomotor('report', folder / 'run')}", end="", flush=True)
        for case in sorted(set(options.cases), reverse=True):
            if case == "changed":
                nodes.stop(gazebo)
                nodes.start_gazebo(case, options.world)
            names = ["home"]
            while len(names) <= options.errands:
                names.append(rng.choice([name for name in paths if name != names[-1]]))
            with served(nodes, routes[0].starts(0.1, math.pi) | {"seed": options.seed + 1_000_000}):
                print(f"{case}: {summary(paths, names[1:], run_errands(nodes, folder / 'run', names[1:]))}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="./dev bench errands", description=__doc__)
    parser.add_argument("world", type=lambda text: Path(text).resolve(), metavar="WORLD")
    parser.add_argument("--cases", nargs="*", choices=["world", "changed"], default=["world", "changed"])
    parser.add_argument("--errands", type=int, default=40, help="for each case (%(default)s)")
    parser.add_argument("--stick", action="store_true", help="tour smoothly, and not with keys")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="keep the bags, the run and the log in this folder")
    given = parser.parse_args()
    rclpy.init()
    with tempfile.TemporaryDirectory() as scratch:
        kept = (given.keep or Path(scratch)).resolve()
        kept.mkdir(parents=True, exist_ok=True)
        main(given, kept)
