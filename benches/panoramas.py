"""A Gymnasium world that never shows a picture twice: the robot stands in a panorama, and must find its door.

Each view has its own heading, pitch, roll and zoom, and a camera's noise. Three steps towards the door earn the reward.
"""

import csv
import math
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from PIL import Image

WIDTH, HEIGHT, FOCAL_LENGTH = 320, 240, 277.0
AROUND = 2048
ACTIONS = ["forward", "left", "right"]
TURN, DOOR_WIDTH = AROUND // 18, AROUND // 12
STEPS_TO_DOOR, MOST_STEPS = 3, 50
# For each step towards the door, the camera is held in this many ways.
MOUNTS = 48


def lookup(pitch: float, roll: float, zoom: float) -> np.ndarray:
    """Each pixel's place in a panorama that has been laid out twice, side by side."""
    spots = np.arange(WIDTH) - WIDTH / 2 + 1j * (np.arange(HEIGHT)[:, None] - HEIGHT / 2)
    spots = spots * np.exp(1j * roll) / (zoom * FOCAL_LENGTH)
    tilted = (1 + 1j * spots.imag) * np.exp(1j * pitch)
    across, down = np.arctan2(spots.real, tilted.real), np.arctan2(tilted.imag, np.hypot(spots.real, tilted.real))
    column, row = (np.rint(AROUND * (angle / math.tau + 0.25)).astype(np.int32) for angle in (across, down))
    return np.asarray(row * 2 * AROUND + column)


class Panoramas(gymnasium.Env[np.ndarray, int]):
    def __init__(self, folder: str) -> None:
        self.action_space = gymnasium.spaces.Discrete(len(ACTIONS))
        self.observation_space = gymnasium.spaces.Box(0, 255, (HEIGHT, WIDTH, 3), np.uint8)
        files = sorted(Path(folder).glob("*.jpg"))
        shrunk = (np.asarray(Image.open(file).convert("RGB").resize((AROUND, AROUND // 2))) for file in files)
        self.places = [np.tile(pixels, (1, 2, 1)).reshape(-1, 3).clip(0, 251) for pixels in shrunk]
        rng = np.random.default_rng(0)
        self.doors = rng.integers(AROUND, size=len(files))
        self.noise = rng.integers(0, 5, (MOUNTS, HEIGHT, WIDTH, 3), np.uint8)
        self.mounts = [
            [lookup(*rng.normal([0, 0, 1.12**step], [0.1, 0.03, 0.04])) for _ in range(MOUNTS)]
            for step in range(STEPS_TO_DOOR + 1)
        ]

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed, options=options)
        self.place, self.heading = self.np_random.integers([len(self.places), AROUND])
        self.nearer = self.steps = 0
        return self.view(), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        faces_door = abs(math.remainder(self.heading - self.doors[self.place], AROUND)) < DOOR_WIDTH
        self.nearer = self.nearer + (action == 0) if faces_door else 0
        self.heading = (self.heading + [0, -TURN, TURN][action] + self.np_random.integers(-20, 21)) % AROUND
        self.steps += 1
        has_arrived = bool(self.nearer == STEPS_TO_DOOR)
        return self.view(), 100.0 if has_arrived else -1.0, has_arrived, self.steps == MOST_STEPS, {}

    def view(self) -> np.ndarray:
        mount, noise = self.np_random.integers(MOUNTS, size=2)
        pixels = self.places[self.place].take(self.mounts[self.nearer][mount] + self.heading, axis=0)
        return np.asarray(pixels + self.noise[noise])


def write_walk(world: Panoramas, steps: int, seed: int, folder: Path) -> Path:
    """A CSV file of random steps, with their pictures."""

    def saved(pixels: np.ndarray, name: str) -> str:
        Image.fromarray(pixels).save(folder / name, quality=92)
        return name

    rng, before = np.random.default_rng(seed), saved(world.reset(seed=seed)[0], "first.jpg")
    with (folder / "steps.csv").open("w") as file:
        table = csv.writer(file)
        table.writerow(["image", "action", "reward", "next_image", "terminated", "truncated"])
        for step, action in enumerate(rng.integers(len(ACTIONS), size=steps)):
            pixels, reward, terminated, truncated, _ = world.step(action)
            after = saved(pixels, f"{step}.jpg")
            table.writerow([before, ACTIONS[action], reward, after, terminated, truncated])
            before = saved(world.reset()[0], f"{step}-start.jpg") if terminated or truncated else after
    return folder / "steps.csv"


gymnasium.register("Panoramas", Panoramas)  # type: ignore[arg-type]
