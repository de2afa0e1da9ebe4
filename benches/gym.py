"""A Gymnasium world, learned over ROS 2 through gym_world, beside PPO, DQN and a random driver."""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tools"))

import rclpy
from episodes import act_for, learn
from nodes import CHECKOUT, Nodes, configs

# The interactions for each world. Any other gets 5,000.
INTERACTIONS = {"MiniWorld-Hallway-v0": 2000, "VizdoomHealthGathering-v1": 10_000}
DRIVERS = ["visuomotor", "random", "ppo", "dqn"]
# The peers are tested again after this many times the interactions.
HEAD_START = 5
FIRST_SEEDS = {"reporting": 0, "tuning": 1000}
TEST_SEEDS = 1_000_000


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench gym", description=__doc__)
    parser.add_argument("task", help="a world's name, such as MiniWorld-Hallway-v0")
    parser.add_argument("--interactions", type=int, help="how many to learn from")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--tests", type=int, default=30, help="episodes for each test (%(default)s)")
    parser.add_argument("--split", choices=FIRST_SEEDS, default="reporting")
    parser.add_argument("--only", nargs="+", choices=DRIVERS, default=DRIVERS)
    parser.add_argument("--arguments", type=json.loads, default={}, help="the world's, as a JSON object")
    parser.add_argument("--keep", type=Path, help="keep the run folders in this one")
    options = parser.parse_args()
    options.interactions = options.interactions or INTERACTIONS.get(options.task, 5000)
    return options


def cpu_seconds() -> float:
    """Of the programs that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def ours(options: argparse.Namespace, seed: int, run_dir: Path) -> list[dict]:
    world = {"world": options.task} | {f"arguments.{name}": value for name, value in options.arguments.items()}
    with run_dir.with_suffix(".log").open("wb") as log, Nodes(files=configs("gym"), log=log) as nodes:
        began = cpu_seconds()
        server = nodes.start("gym_world", world | {"seed": seed})
        learn(nodes, {"run_dir": run_dir, "seed": seed, "stop_after.interactions": options.interactions})
        nodes.stop(server)
        seconds = cpu_seconds() - began
        nodes.start("gym_world", world | {"seed": seed + TEST_SEEDS})
        episodes = act_for(nodes, run_dir, options.tests)
    lost = sum(episode.ending == episode.LOST for episode in episodes)
    returns = [episode.total_reward for episode in episodes]
    return [{"interactions": options.interactions, "returns": returns, "cpu_seconds": seconds, "lost": lost}]


def peer(name: str, options: argparse.Namespace, seed: int) -> list[dict]:
    stages = [0] if name == "random" else [options.interactions, HEAD_START * options.interactions]
    job = {"driver": name, "task": options.task, "arguments": options.arguments, "stages": stages}
    job |= {"seed": seed, "test_seed": seed + TEST_SEEDS, "tests": options.tests}
    command = [sys.executable, str(CHECKOUT / "benches" / "peers" / "deep.py"), json.dumps(job)]
    # MiniWorld prints too.
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1])


def describe(name: str, by_seed: tuple[dict, ...]) -> str:
    def figure(each: list[float], digits: int) -> str:
        return f"{statistics.mean(each):.{digits}f} ({', '.join(f'{one:.{digits}f}' for one in each)})"

    means = [statistics.mean(found["returns"]) for found in by_seed]
    gains = [100 * statistics.mean(total > 0 for total in found["returns"]) for found in by_seed]
    seconds, lost = (
        statistics.mean(found["cpu_seconds"] for found in by_seed),
        sum(found.get("lost", 0) for found in by_seed),
    )
    return (
        f"{name}, {by_seed[0]['interactions']} interactions: return {figure(means, 0 if max(means) > 10 else 2)}, "
        f"above zero in {figure(gains, 0)}%, {lost} lost, {seconds:.0f} CPU s"
    )


def main() -> None:
    options = parse_arguments()
    rclpy.init()
    seeds = range(FIRST_SEEDS[options.split], FIRST_SEEDS[options.split] + options.seeds)
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for name in options.only:
            try:
                runs = [
                    ours(options, seed, folder / f"seed-{seed}") if name == DRIVERS[0] else peer(name, options, seed)
                    for seed in seeds
                ]
            except (ChildProcessError, subprocess.CalledProcessError) as error:
                logs = [log.read_text()[-1000:] for log in sorted(folder.glob("*.log"))[-1:] if name == DRIVERS[0]]
                sys.exit("".join([*logs, f"gym: {error}"]))
            for stage in zip(*runs, strict=True):
                print(describe(name, stage), flush=True)


if __name__ == "__main__":
    main()
