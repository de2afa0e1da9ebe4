"""One scripted drive along a route in Gazebo, imported from a bag, and then repeated beside a plain baseline.

WORLD is a folder with world.sdf, routes.yaml, any models, and perhaps changed.sdf: the same place in another light.
"""

import argparse
import json
import math
import statistics
import sys
import tempfile
from pathlib import Path

import rclpy

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tools"))
from correlation import Repeater
from driving import STEP_SECONDS, Wheel, length
from episodes import act_for, learn
from furnished import NEAR, Drive, Judge, Route, Trip, demonstrate, record, routes_of, served, visuomotor
from hallway import BAD_LINK, BEHIND_WATCHDOG
from nodes import Nodes, configs
from visuomotor.msg import Episode

CASES = ["same", "changed", "anywhere"]
# These need no new start of Gazebo.
AS_TAUGHT = ["same", "anywhere"]
SCATTER, TURNED = 0.3, math.radians(20)
MOST_STEPS = 400
TIMED = {"step.sync": "timed", "use_sim_time": True}


def summary(route: Route, trips: list[Trip]) -> str:
    goal = route.waypoints[-1]
    arrivals = [trip for trip in trips if trip.has_arrived_at(goal)]
    each = ", ".join(trip.describe(goal) for trip in trips)
    metres = f", by {statistics.fmean(length(trip.places()) for trip in arrivals):.1f} m" if arrivals else ""
    return f"{len(arrivals)}/{len(trips)}{metres} (each ending, and its metres from the goal: {each})"


def teach(nodes: Nodes, route: Route, run_dir: Path, options: argparse.Namespace) -> Drive:
    with served(nodes, route.starts(0.0, 0.0) | {"seed": options.seed}):
        waypoints = route.with_detour(list(zip(options.detour[::2], options.detour[1::2], strict=True)))
        [drive] = demonstrate(nodes, [waypoints], options.stick, options.seed)
    print(f"{route.name}: demonstrated in {length([pose.place for _, _, pose in drive]):.1f} m", flush=True)
    visuomotor("import", record(drive, run_dir.with_suffix(".bag")), run_dir, "--goal-at-end")
    visuomotor("train", run_dir)
    return drive


def practise(nodes: Nodes, route: Route, run_dir: Path, options: argparse.Namespace) -> None:
    """The world gives the reward and tells of contacts, as a referee would."""
    steps = json.loads(visuomotor("inspect", run_dir, "--json"))["interactions"] + 60 * options.practice / STEP_SECONDS
    goal = dict(zip(["goal.x", "goal.y", "goal.radius"], [*route.waypoints[-1], NEAR], strict=True))
    with served(nodes, route.starts(SCATTER, TURNED) | goal | {"seed": options.seed + 1}):
        learn(nodes, {"run_dir": run_dir, "autostart": True, "stop_after.interactions": round(steps)})


def repeat(nodes: Nodes, run_dir: Path, count: int, timed: bool = False) -> list[Trip]:
    judge = Judge(nodes)
    episodes = act_for(nodes, run_dir, count, judge.node, TIMED if timed else None, BEHIND_WATCHDOG if timed else ())
    judge.node.destroy_node()
    if timed:
        print(f"{judge.vetoes} vetoes, {judge.touches} readings of contact")
    return [Trip(episode.ending, judge.path_of(episode)) for episode in episodes]


def repeat_by_correlation(nodes: Nodes, drive: Drive, count: int) -> list[Trip]:
    wheel, repeater, trips = Wheel(nodes), Repeater([(picture, command) for picture, command, _ in drive]), []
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
    timed = case == "timed"
    watchdogs = [nodes.start("watchdog", {"use_sim_time": True, "scan_topic": "scan"})] if timed else []
    with served(nodes, starts | (TIMED | BAD_LINK | {"time_scale": 3} if timed else {})):
        print(f"{route.name}, {case}: {summary(route, repeat(nodes, run_dir, options.starts, timed))}", flush=True)
    nodes.stop(*watchdogs)
    # It has no way to find itself, so it is started only at the start.
    if case in ("same", "changed") and not options.no_baseline:
        with served(nodes, starts):
            trips = repeat_by_correlation(nodes, drive, options.starts)
        print(f"{route.name}, {case}, baseline: {summary(route, trips)}", flush=True)


def try_elsewhere(nodes: Nodes, route: Route, run_dir: Path, options: argparse.Namespace) -> None:
    with served(nodes, routes_of(options.elsewhere)[0].starts(0.1, math.pi, anywhere=True) | {"seed": options.seed}):
        trips = repeat(nodes, run_dir, options.starts)
    lost = sum(trip.ending == Episode.LOST for trip in trips)
    furthest = max(math.dist(trip.path[0].place, pose.place) for trip in trips for pose in trip.path)
    print(f"{route.name}, elsewhere: lost in {lost}/{len(trips)}, at most {furthest:.2f} m from its start", flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench route", description=__doc__)
    parser.add_argument("world", type=Path, metavar="WORLD")
    parser.add_argument("routes", nargs="+", metavar="ROUTE")
    parser.add_argument("--cases", nargs="*", choices=[*CASES, "timed"], default=CASES)
    parser.add_argument("--elsewhere", type=Path, metavar="WORLD", help="also put it down in this other world")
    parser.add_argument("--starts", type=int, default=10, help="for each case (%(default)s)")
    parser.add_argument("--stick", action="store_true", help="demonstrate smoothly, and not with keys")
    parser.add_argument("--detour", type=float, nargs="+", default=[], metavar="X Y", help="demonstrate by these spots")
    parser.add_argument("--practice", type=float, default=0, metavar="MINUTES", help="before the trials")
    parser.add_argument("--no-baseline", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="keep the bags, run folders and log in this new folder")
    return parser.parse_args()


def main(options: argparse.Namespace, folder: Path) -> None:
    known = {route.name: route for route in routes_of(options.world)}
    if not set(options.routes) <= set(known):
        sys.exit(f"route: {options.world} has the routes {', '.join(known)}")
    routes = [known[name] for name in options.routes]
    with (folder / "nodes.log").open("wb") as log, Nodes(files=configs("route"), log=log) as nodes:
        gazebo = nodes.start_gazebo("world", options.world)
        drives = {route: teach(nodes, route, folder / route.name, options) for route in routes}
        for route in routes if options.practice else []:
            practise(nodes, route, folder / route.name, options)
        for case in sorted(options.cases, key=[*AS_TAUGHT, "changed", "timed"].index):
            if case not in AS_TAUGHT:
                nodes.stop(gazebo)
                gazebo = nodes.start_gazebo("changed" if case == "changed" else "world", options.world)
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
