"""Starts the package's programs without `ros2 launch`, and makes sure that they end."""

import ctypes
import json
import os
import signal
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO

CHECKOUT = Path(__file__).resolve().parent.parent
WORLD_CONFIGS: dict[str, list[str]] = json.loads((CHECKOUT / "worlds" / "configs.json").read_text())
PR_SET_PDEATHSIG = 1
LIBC = ctypes.CDLL(None)

Process = subprocess.Popen[bytes]


def configs(*names: str) -> list[Path]:
    return [CHECKOUT / "config" / f"{name}.yaml" for name in names]


class Nodes:
    """Processes in one namespace. They end with the `with` block, or with this process however it dies."""

    def __init__(self, namespace: str = "/sim", files: Iterable[Path] = (), log: IO[bytes] | None = None) -> None:
        self.namespace = namespace
        self.files = list(files)
        self.log = log
        self.processes: list[Process] = []

    def __enter__(self) -> "Nodes":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(*reversed(self.processes))

    def run(self, *command: str, **environment: str) -> Process:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=self.log,
            stderr=self.log,
            env={"RCUTILS_CONSOLE_OUTPUT_FORMAT": "[{name}] {message}", **os.environ, **environment},
            preexec_fn=lambda: LIBC.prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
        )
        self.processes.append(process)
        return process

    def start(self, program: str, parameters: Mapping[str, object] | None = None, remap: Iterable[str] = ()) -> Process:
        words = [program, "--ros-args", "-r", f"__ns:={self.namespace}"]
        for file in self.files:
            words += ["--params-file", str(file)]
        for name, value in (parameters or {}).items():
            words += ["-p", f"{name}:={json.dumps(value, default=str)}"]
        for rule in remap:
            words += ["-r", rule]
        return self.run(*words)

    def start_gazebo(self, world: str, folder: Path = CHECKOUT / "worlds") -> Process:
        command = ["gz", "sim", "-s", "--headless-rendering", "-v", "1", str(folder / f"{world}.sdf")]
        return self.run(*command, GZ_SIM_RESOURCE_PATH=f"{folder / 'models'}:{CHECKOUT / 'worlds' / 'models'}")

    def stop(self, *processes: Process) -> None:
        for process in processes:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            self.processes.remove(process)

    def check(self, finishing: Process | None = None) -> None:
        """Raises if a process has ended, unless it is `finishing` and ended well."""
        for process in self.processes:
            if process.poll() is not None and (process is not finishing or process.returncode != 0):
                raise ChildProcessError(f"{process.args[0]!s} ended with code {process.returncode}")  # type: ignore[index]
