"""A plain teach-and-repeat baseline, after Dall'Osto, Fischer and Milford (2021): odometry does the driving, and
the correlation of tiny pictures corrects the heading and the progress."""

import math

import numpy as np
from driving import SPEED, STEP_SECONDS, TURN, Command, Pose
from numpy.lib.stride_tricks import sliding_window_view

SHRINK, PATCH = 4, 9
# It is told the camera's field of view, in radians.
FIELD = 1.085
# The share of each measured error that is made good at a step.
HEADING_GAIN, PROGRESS_GAIN = 0.3, 0.2
# Progress is told from this many stored pictures on either side, by how far each correlates above the noise.
NEIGHBOURS, NOISE = 4, 0.1
LOOK_AHEAD = 0.4


def normalised(picture: np.ndarray) -> np.ndarray:
    height, width = (side // SHRINK for side in picture.shape[:2])
    small = picture[: height * SHRINK, : width * SHRINK].reshape(height, SHRINK, width, -1).mean((1, 3))
    patches = sliding_window_view(np.pad(small, PATCH // 2, "edge"), (PATCH, PATCH))
    return (small - patches.mean((2, 3))) / (patches.std((2, 3)) + 1)


def best_shift(stored: np.ndarray, seen: np.ndarray) -> tuple[float, float]:
    """The highest correlation, and how far the robot has turned to the left for it."""
    width = stored.shape[1]

    def correlation(shift: int) -> float:
        a, b = stored[:, max(0, -shift) : width - max(0, shift)], seen[:, max(0, shift) : width - max(0, -shift)]
        return float((a * b).sum() / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-9))

    peak, shift = max((correlation(shift), shift) for shift in range(-width // 2, width // 2 + 1))
    return peak, math.atan(2 * shift / width * math.tan(FIELD / 2))


class Repeater:
    def __init__(self, drive: list[tuple[np.ndarray, Command]]) -> None:
        self.pictures, self.poses = [normalised(picture) for picture, _ in drive], [Pose((0.0, 0.0), 0.0)]
        for _, (speed, turn) in drive[:-1]:
            self.poses.append(self.poses[-1].moved(speed * STEP_SECONDS, turn * STEP_SECONDS))
        self.begin()

    def begin(self) -> None:
        self.pose, self.at = self.poses[0], 0

    def around(self) -> range:
        return range(max(0, self.at - NEIGHBOURS), min(len(self.poses), self.at + NEIGHBOURS + 1))

    def correct(self, seen: np.ndarray) -> None:
        def turned_from(index: int) -> float:
            return math.remainder(self.pose.heading - self.poses[index].heading, math.tau)

        self.at = min(
            self.around(),
            key=lambda index: math.dist(self.pose.place, self.poses[index].place) + 0.2 * abs(turned_from(index)),
        )
        found = {index: best_shift(self.pictures[index], seen) for index in self.around()}
        peak, turned = found[self.at]
        if peak > NOISE:
            self.pose = Pose(self.pose.place, self.pose.heading + HEADING_GAIN * (turned - turned_from(self.at)))
        weights = np.array([max(0.0, peak - NOISE) ** 2 for peak, _ in found.values()])
        if weights.any():
            places = np.array([self.poses[index].place for index in found])
            error = np.average(places, 0, weights) - places.mean(0)
            self.pose = self.pose.moved(
                PROGRESS_GAIN * error @ [math.cos(self.pose.heading), math.sin(self.pose.heading)]
            )

    def command(self, picture: np.ndarray) -> Command | None:
        """`None` once it takes itself to have arrived."""
        self.correct(normalised(picture))
        further = (pose.place for pose in self.poses[self.at :] if math.dist(pose.place, self.pose.place) > LOOK_AHEAD)
        aim = next(further, self.poses[-1].place)
        angle, distance = self.pose.angle_to(aim), math.dist(aim, self.pose.place)
        if distance <= LOOK_AHEAD and distance * math.cos(angle) < 0.05 and (distance < 0.15 or abs(angle) > 2):
            return None
        speed, turn = SPEED * max(0.0, 1 - 2 * abs(angle)), max(-TURN, min(TURN, 1.2 * angle))
        self.pose = self.pose.moved(speed * STEP_SECONDS, turn * STEP_SECONDS)
        return speed, turn
