"""A differential base in a square room, whose camera shows textured walls from wherever it has driven to."""

import math
import time

import numpy as np
import scenes
from geometry_msgs.msg import Twist
from rig import twist, wait_for
from sensor_msgs.msg import Image
from std_msgs.msg import Bool

SIDE, FOCAL_LENGTH = 4.0, 277.0
# Brisker than the defaults, with steps of the same length, so that a tour takes seconds.
SPEED, TURN = 0.5, 1.5
PARAMETERS = {
    "features.width": 320,
    "step.duration": 0.2,
    "limits.linear": SPEED,
    "actions.forward.linear_x": SPEED,
    "actions.left.angular_z": TURN,
    "actions.right.angular_z": -TURN,
}
WALLS = np.stack([scenes.texture(seed)[::2, ::2] for seed in range(4)])


def view(x, y, heading):
    left = (scenes.WIDTH / 2 - np.arange(scenes.WIDTH)) / FOCAL_LENGTH
    dx, dy = math.cos(heading) - left * math.sin(heading), math.sin(heading) + left * math.cos(heading)
    to_x, to_y = (np.where(way > 0, SIDE - at, at) / (abs(way) + 1e-9) for at, way in [(x, dx), (y, dy)])
    depth, wall = np.minimum(to_x, to_y), np.where(to_x < to_y, dx > 0, 2 + (dy > 0))
    along = np.where(to_x < to_y, y + depth * dy, x + depth * dx)
    height = (np.arange(scenes.HEIGHT)[:, None] - scenes.HEIGHT / 2) * depth / FOCAL_LENGTH
    return WALLS[wall, (360 + 130 * height).astype(int) % 720, (130 * along).astype(int) % 720]


class Robot:
    """It plays the watchdog too: while it `is_blocked`, it turns but does not travel, and says so."""

    def __init__(self, rig):
        self.rig, self.pose, self.command, self.is_blocked = rig, (1.0, 1.0, 0.0), Twist(), False
        self.moved_at, self.vetoes = time.monotonic(), rig.node.create_publisher(Bool, "blocked", 10)
        rig.node.create_subscription(Twist, "cmd_vel", self.obey, 10)
        rig.repeat(Image, "image", self.frame, period=0.05)

    def move(self):
        (x, y, heading), now = self.pose, time.monotonic()
        seconds, self.moved_at = now - self.moved_at, now
        ahead = 0 if self.is_blocked else self.command.linear.x * seconds
        self.pose = (
            x + ahead * math.cos(heading),
            y + ahead * math.sin(heading),
            heading + self.command.angular.z * seconds,
        )

    def obey(self, command):
        self.move()
        self.command = command
        self.vetoes.publish(Bool(data=self.is_blocked and command.linear.x > 0))

    def frame(self):
        self.move()
        return scenes.image(scenes.noisy(view(*self.pose)))

    def distance_to(self, spot):
        return math.dist(self.pose[:2], spot)

    def drive_to(self, teleop, spot):
        """As a person with keys would."""

        def has_arrived():
            x, y, heading = self.pose
            turn = math.remainder(math.atan2(spot[1] - y, spot[0] - x) - heading, math.tau)
            teleop.publish(twist(SPEED) if abs(turn) < 0.2 else twist(0.0, math.copysign(TURN, turn)))
            time.sleep(0.02)
            return self.distance_to(spot) < 0.12

        wait_for(has_arrived, f"the robot to reach {spot}")
        teleop.publish(twist())
        time.sleep(0.4)
