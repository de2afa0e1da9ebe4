"""A lesson in the Gazebo hallway, with the TurtleBot3 parameter file: demonstrations, practice, export, deployment.

./dev bench hallway RUN_DIR [--bad-link]
"""

import argparse
import math
import random
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import rclpy
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from std_msgs.msg import Bool
from std_srvs.srv import Trigger
from visuomotor.msg import Episode, Status

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tools"))
from nodes import WORLD_CONFIGS, Nodes, configs

GOAL, GOAL_RADIUS = (5.75, 5.1), 0.6
SPEED, TURN = 0.2, 0.6
BAD_LINK = {"link.delay": 0.3, "link.jitter": 0.1, "link.loss": 0.1}


class Teacher:
    """Does what a person at the console would. It knows the true pose, which the learner never sees."""

    def __init__(self, nodes: Nodes, seed: int) -> None:
        self.nodes, self.rng = nodes, random.Random(seed)
        self.node = rclpy.create_node("teacher", namespace=nodes.namespace)
        self.place, self.heading, self.seconds, self.state, self.touches = (0.0, 0.0), 0.0, 0.0, "", 0
        self.episodes: list[Episode] = []
        self.node.create_subscription(Odometry, "odom", self.locate, 1)
        self.node.create_subscription(Bool, "bumper", self.feel, 100)
        self.node.create_subscription(Status, "learner/status", lambda status: setattr(self, "state", status.state), 1)
        self.node.create_subscription(Episode, "learner/episode", self.episodes.append, 100)
        self.teleop = self.node.create_publisher(TwistStamped, "teleop", 1)

    def locate(self, odometry: Odometry) -> None:
        pose, stamp = odometry.pose.pose, odometry.header.stamp
        self.place, self.heading = (
            (pose.position.x, pose.position.y),
            2 * math.atan2(pose.orientation.z, pose.orientation.w),
        )
        self.seconds = stamp.sec + stamp.nanosec / 1e9

    def feel(self, touching: Bool) -> None:
        self.touches += touching.data

    def wait(self, done: Callable[[], object]) -> None:
        while not done():
            rclpy.spin_once(self.node, timeout_sec=0.1)
            self.nodes.check()

    def pause(self, seconds: float) -> None:
        until = self.seconds + seconds
        self.wait(lambda: self.seconds >= until)

    def call(self, name: str) -> None:
        client = self.node.create_client(Trigger, f"learner/{name}")
        self.wait(client.service_is_ready)
        self.wait(client.call_async(Trigger.Request()).done)
        self.node.destroy_client(client)

    def hold(self, forward: float, turn: float, seconds: float) -> None:
        command = TwistStamped()
        command.twist.linear.x, command.twist.angular.z = forward, turn
        for _ in range(round(seconds / 0.1)):
            self.teleop.publish(command)
            self.pause(0.09)

    def demonstrate(self) -> None:
        """Each drive takes a slightly different line, as a person's would."""
        ended, aside = len(self.episodes), lambda: self.rng.uniform(-0.25, 0.25)
        route = [(3.0, 0.75 + aside()), (5.65 + aside() / 2, 0.8 + aside()), (5.75 + aside(), 3.2), (5.75, 5.6)]
        self.call("demonstrate")
        self.wait(lambda: self.state == "manual")
        self.pause(1.0)
        while len(self.episodes) == ended:
            if math.dist(route[0], self.place) < 0.3 and len(route) > 1:
                route.pop(0)
            bearing = math.atan2(route[0][1] - self.place[1], route[0][0] - self.place[0])
            off_course = math.remainder(bearing - self.heading, math.tau)
            self.hold(*((SPEED, 0.0) if abs(off_course) < 0.22 else (0.0, math.copysign(TURN, off_course))), 0.5)
        self.hold(0.0, 0.0, 0.2)

    def practise(self, until: float) -> None:
        while self.seconds < until:
            if self.state in ("waiting", "stopped"):
                self.call("start")
            self.pause(1.0)
        self.call("stop")

    def watch_a_drive(self) -> bool:
        ended = len(self.episodes)
        self.call("start")
        self.wait(lambda: len(self.episodes) > ended)
        self.call("stop")
        episode, distance = self.episodes[ended], math.dist(self.place, GOAL)
        print(f"{episode.ending} after {episode.steps} steps, {distance:.2f} m from the goal's centre", flush=True)
        self.pause(0.5)
        return bool(episode.ending == Episode.ARRIVED and distance <= GOAL_RADIUS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run_dir", type=Path)
    parser.add_argument("--demonstrations", type=int, default=10)
    parser.add_argument("--minutes", type=float, default=28, help="simulated, demonstrations included")
    parser.add_argument("--starts", type=int, default=20)
    parser.add_argument("--bad-link", action="store_true", help="frames 300 ± 100 ms late, and one in ten lost")
    parser.add_argument("--speed", type=float, default=3, help="the most that Gazebo may outrun real time")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    exported = Path(f"{options.run_dir}-{time.strftime('%H%M%S')}")
    world = {"seed": options.seed, "time_scale": options.speed} | (BAD_LINK if options.bad_link else {})
    behind_watchdog = ["cmd_vel:=cmd_vel_raw"]

    rclpy.init()
    with Nodes(files=configs(*WORLD_CONFIGS["hallway"], "timed")) as nodes:
        nodes.start_gazebo("hallway")
        link, referee, _ = nodes.start("gazebo_world", world), nodes.start("referee"), nodes.start("watchdog")
        learner = nodes.start("learner", {"run_dir": options.run_dir, "seed": options.seed}, behind_watchdog)
        teacher = Teacher(nodes, options.seed)
        teacher.wait(lambda: teacher.state and teacher.seconds > 2)
        began = teacher.seconds
        for _ in range(options.demonstrations):
            teacher.demonstrate()
        teacher.practise(until=began + 60 * options.minutes)
        lesson = (
            f"{(teacher.seconds - began) / 60:.1f} simulated minutes, touching a wall in {teacher.touches} readings"
        )
        nodes.stop(learner, referee, link)

        subprocess.run(["visuomotor", "export", options.run_dir, exported], check=True)
        nodes.start("gazebo_world", world | {"seed": options.seed + 1_000_000, "paths_picture": exported / "paths.png"})
        teacher.state = ""
        nodes.start("learner", {"run_dir": exported, "mode": "act"}, behind_watchdog)
        teacher.wait(lambda: teacher.state)
        teacher.pause(2.0)
        successes = sum(teacher.watch_a_drive() for _ in range(options.starts))
    print(f"After {lesson}, it stopped at the goal from {successes}/{options.starts} new starts")


if __name__ == "__main__":
    main()
