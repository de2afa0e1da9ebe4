"""Driving a lockstep world by hand, and a scripted person who follows waypoints by the true pose."""

import itertools
import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import rclpy
from nav_msgs.msg import Odometry
from nodes import Nodes
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger
from visuomotor.msg import Decision, Reward

SPEED, TURN, STEP_SECONDS = 0.2, 0.6, 0.5

Place = tuple[float, float]
# A forward speed and a turn rate.
Command = tuple[float, float]


@dataclass
class Pose:
    place: Place
    heading: float

    @staticmethod
    def of(odometry: Odometry) -> "Pose":
        pose = odometry.pose.pose
        return Pose((pose.position.x, pose.position.y), 2 * math.atan2(pose.orientation.z, pose.orientation.w))

    def angle_to(self, place: Place) -> float:
        bearing = math.atan2(place[1] - self.place[1], place[0] - self.place[0])
        return math.remainder(bearing - self.heading, math.tau)

    def moved(self, ahead: float, turned: float = 0.0) -> "Pose":
        (x, y), way = self.place, self.heading + turned / 2
        return Pose((x + ahead * math.cos(way), y + ahead * math.sin(way)), self.heading + turned)


def line_through(waypoints: list[Place], spacing: float = 0.05) -> list[Place]:
    legs = (
        np.linspace(a, b, max(1, round(math.dist(a, b) / spacing)) + 1)[1:] for a, b in itertools.pairwise(waypoints)
    )
    return [(float(x), float(y)) for leg in legs for x, y in leg]


def length(places: list[Place]) -> float:
    return sum(math.dist(a, b) for a, b in itertools.pairwise(places))


def person(waypoints: list[Place], pose: Callable[[], Pose], stick: bool, rng: random.Random) -> Iterator[Command]:
    """With keys they turn on the spot at each waypoint. With a stick they round the corners, and their hand drifts."""
    ahead, wander = line_through(waypoints) if stick else waypoints[1:], 0.0
    while math.dist(pose().place, ahead[-1]) > 0.1:
        while len(ahead) > 1 and math.dist(pose().place, ahead[0]) < (0.4 if stick else 0.1):
            ahead.pop(0)
        angle = pose().angle_to(ahead[0])
        wander += rng.gauss(-0.4 * wander, 0.05)
        if stick:
            yield SPEED * max(0.3, 1 - abs(angle)), max(-TURN, min(TURN, 1.2 * angle + wander))
        else:
            yield (SPEED, 0.0) if abs(angle) < 0.22 else (0.0, math.copysign(TURN, angle))


class Wheel:
    """Takes the learner's place. The picture and the true pose are those after the latest step."""

    def __init__(self, nodes: Nodes) -> None:
        self.nodes, self.node = nodes, rclpy.create_node("wheel", namespace=nodes.namespace)
        self.latest = {Image: Image(), Odometry: Odometry(), Reward: Reward()}
        for kind, topic in [(Image, "image"), (Odometry, "odom"), (Reward, "reward")]:
            self.node.create_subscription(kind, topic, lambda message: self.latest.update({type(message): message}), 2)
        self.decisions = self.node.create_publisher(Decision, "learner/decision", 1)
        self.resets = self.node.create_client(Trigger, "reset")
        self.wait(lambda: self.resets.service_is_ready() and self.decisions.get_subscription_count())
        self.wait(lambda: all(topic.get_publisher_count() for topic in self.node.subscriptions))

    def wait(self, done: Callable[[], object]) -> None:
        while not done():
            rclpy.spin_once(self.node, timeout_sec=0.1)
            self.nodes.check()

    def await_scene(self) -> None:
        before = self.latest[Image].header.stamp
        self.wait(
            lambda: all(before != each.header.stamp == self.latest[Image].header.stamp for each in self.latest.values())
        )

    def reset(self) -> None:
        self.resets.call_async(Trigger.Request())
        self.await_scene()

    def drive(self, command: Command) -> None:
        decision = Decision(header=self.latest[Image].header)
        decision.command.linear.x, decision.command.angular.z = command
        self.decisions.publish(decision)
        self.await_scene()

    def picture(self) -> np.ndarray:
        image = self.latest[Image]
        return np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, -1)

    def pose(self) -> Pose:
        return Pose.of(self.latest[Odometry])

    def has_touched(self) -> bool:
        return bool(self.latest[Reward].terminated)
