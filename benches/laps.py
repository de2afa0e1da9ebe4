"""From a tub to a policy, beside Donkeycar's own network on the same cores."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from usage import Usage


def main(tub: Path, others: list[Path], run: Path) -> None:
    ours = Usage().add("import", tub, run).add("train", run)
    score = ["visuomotor", "score", str(run), *map(str, others), "--json", "--set", "actions.blend=true"]
    errors = [source["steering_rms"] for source in json.loads(subprocess.check_output(score))["sources"]]
    print(
        f"ours: {ours.seconds:.1f} s, {ours.cpu_seconds:.1f} CPU s; errors {[round(each, 3) for each in errors]}",
        flush=True,
    )
    script = Path(__file__).parent / "peers" / "donkeycar.py"
    peer = json.loads(subprocess.check_output([sys.executable, script, tub, *others]))
    print(f"Donkeycar: {peer['seconds']:.0f} s, {peer['cpu_seconds']:.0f} CPU s, {peer['epochs']} epochs;", end=" ")
    print(f"errors {[round(each, 3) for each in peer['errors']]}")
    print(
        f"{peer['seconds'] / ours.seconds:.1f} times as fast, {peer['cpu_seconds'] / ours.cpu_seconds:.1f} in CPU time"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="./dev bench laps", description=__doc__)
    parser.add_argument("tub", type=Path, help="a zip, to learn from")
    parser.add_argument("others", type=Path, nargs="+", help="zips to test on")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(given.tub, given.others, Path(scratch) / "run")
