"""Trains a copy of a run with V-API here, then through one and two one-thread workers, and counts the bytes.

./dev bench cluster RUN_DIR [TRAIN OPTION...]
"""

import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tools"))
from nodes import Nodes

URL = "nats://127.0.0.1:14222"
GROWN = re.compile(r"in ([\d.]+) s; (\d+) bytes received and (\d+) sent")


def train(run: Path, *options: str) -> tuple[float, bytes]:
    began = time.monotonic()
    command = ["visuomotor", "train", str(run), "--algorithm", "vapi", *sys.argv[2:], *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - began, (run / "policy.bin").read_bytes()


def main() -> None:
    with tempfile.TemporaryDirectory() as name, open(f"{name}/server.log", "wb") as quiet, Nodes(log=quiet) as nodes:
        run = Path(shutil.copytree(sys.argv[1], f"{name}/run"))
        (size,) = sqlite3.connect(run / "run.sqlite").execute("SELECT sum(length(descriptors)) FROM frames").fetchone()
        seconds, local = train(run)
        print(f"{size / 1e6:.1f} MB of descriptors; on this machine's threads: {seconds:.1f} s", flush=True)
        nodes.run("nats-server", "-js", "-sd", f"{name}/nats", "-a", "127.0.0.1", "-p", URL.rsplit(":", 1)[1])
        time.sleep(1)
        for count in (1, 2):
            logs, workers = [Path(f"{name}/{count}-{index}.log") for index in range(count)], []
            for log in logs:
                with log.open("wb") as nodes.log:
                    workers.append(nodes.run("visuomotor", "worker", "--cluster", URL, "--threads", "1"))
            seconds, policy = train(run, "--cluster", URL)
            nodes.stop(*workers)
            print(f"{count} workers: {seconds:.1f} s, {'the same' if policy == local else 'ANOTHER'} policy")
            for log in logs:
                trees = GROWN.findall(log.read_text())
                growing, received, sent = sum(float(tree[0]) for tree in trees), int(trees[-1][1]), int(trees[-1][2])
                print(
                    f"  {len(trees)} trees of {growing / len(trees):.3f} s and {sent / len(trees) / 1e6:.2f} MB each;",
                    end=" ",
                )
                print(f"received {received / size:.3f} times the descriptors", flush=True)


if __name__ == "__main__":
    main()
