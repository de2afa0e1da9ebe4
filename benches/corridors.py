"""Pictures of a grid of corridors, in which every wall has its own pattern."""

import math

import numpy as np
from driving import Place, Pose

WIDTH, HEIGHT, FOCAL_LENGTH = 160, 120, 120.0
# Corridors and blocks alternate, and each is this many metres wide.
CELL, JUNCTIONS = 1.5, 6
LINES = np.arange(2 * JUNCTIONS + 1) * CELL
TEXELS_PER_METRE = 9
PATTERNS = np.random.default_rng(0).integers(0, 256, (2 * len(LINES), 256, 64), np.uint8)


def view(pose: Pose, scale: int = 1) -> np.ndarray:
    width, height, focal_length = scale * WIDTH, scale * HEIGHT, scale * FOCAL_LENGTH
    left = (width / 2 - np.arange(width)) / focal_length
    cos, sin = math.cos(pose.heading), math.sin(pose.heading)
    rays, place = np.stack([cos - left * sin, sin + left * cos], 1) + 1e-9, np.array(pose.place)
    depths = ((LINES - place[:, None]) / rays[:, :, None]).reshape(width, -1)
    spots = place + (depths[:, :, None] + 1e-6) * rays[:, None]
    cells = np.floor(spots / CELL)
    is_wall = (cells % 2 == 1).all(2) | ((cells < 0) | (cells > 2 * JUNCTIONS - 2)).any(2)
    depths = np.where(is_wall & (depths > 0), depths, np.inf)
    wall = depths.argmin(1)
    along = spots[np.arange(width), wall, 1 - wall // len(LINES)]
    up = (np.arange(height)[:, None] - height / 2) * depths.min(1) / focal_length
    texels = PATTERNS[wall, (TEXELS_PER_METRE * along).astype(int), (TEXELS_PER_METRE * (up + 2)).astype(int) % 64]
    return np.where((up > -1.5) & (up < 0.5), texels, 110).astype(np.uint8)


def middle(junction: tuple[int, int]) -> Place:
    return (2 * junction[0] + 0.5) * CELL, (2 * junction[1] + 0.5) * CELL
