"""What a command or a running node takes of the machine."""

import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Usage:
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    written_bytes: int = 0

    def add(self, *words: object) -> "Usage":
        """Runs `visuomotor`, and adds what that took."""
        began = time.perf_counter()
        process = subprocess.Popen(["visuomotor", *map(str, words)], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        self.seconds += time.perf_counter() - began
        self.cpu_seconds += usage.ru_utime + usage.ru_stime
        self.written_bytes += 512 * usage.ru_oublock
        return self


def kernel_figure(process: int, file: str, name: str) -> int:
    lines = Path(f"/proc/{process}/{file}").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{name}:"))


def peak_megabytes(process: int) -> float:
    return kernel_figure(process, "status", "VmHWM") * 1024 / 1e6


def written_megabytes(process: int) -> float:
    return kernel_figure(process, "io", "write_bytes") / 1e6


def thread_seconds(process: int, name: str) -> float:
    """The CPU time of its threads of that name."""
    threads = (each for each in Path(f"/proc/{process}/task").iterdir() if (each / "comm").read_text().strip() == name)
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9
