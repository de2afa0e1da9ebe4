"""A robot's side of the topics, played from rclpy: a base that keeps its last command, cameras and rewards."""

import contextlib
import json
import random
import sqlite3
import subprocess
import threading
import time

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist
from nodes import Nodes
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger
from visuomotor.msg import Decision, Episode, Reward, Status


def wait_for(condition, what="the condition", patience=30):
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.01)
    return result


def picture(seed=0, width=96, height=72):
    """Random grey blocks, which give SIFT plenty to find."""
    rng = random.Random(seed)
    rows = [bytes(shade for shade in rng.randbytes(width // 6) for _ in range(6)) * 6 for _ in range(height // 6)]
    return Image(width=width, height=height, step=width, encoding="mono8", data=b"".join(rows))


def twist(forward=0.0, turn=0.0):
    message = Twist()
    message.linear.x, message.angular.z = forward, turn
    return message


def visuomotor(*arguments, check=True, **options):
    done = subprocess.run(["visuomotor", *map(str, arguments)], capture_output=True, text=True, **options)
    assert not check or done.returncode == 0, done.stderr
    return done


def refusal(*arguments):
    done = visuomotor(*arguments, check=False)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1), done.stderr
    return done.stderr


def inspect(run):
    return json.loads(visuomotor("inspect", run, "--json").stdout)


class Base:
    """Like many hobby bases, it goes on with its last command for ever."""

    def __init__(self, rig, kind=Twist, topic="cmd_vel"):
        self.messages = rig.listen(kind, topic)

    def moves(self, message):
        return getattr(message, "twist", message) != Twist()

    def is_moving(self):
        return bool(self.messages) and self.moves(self.messages[-1])

    def wait_moving(self):
        wait_for(self.is_moving, "the robot to move")

    def wait_still(self):
        wait_for(lambda: self.messages and not self.is_moving(), "the robot to stop")

    def stays_still(self, periods=15):
        """Once stopped, for so many twentieths of a second. It may be told zero meanwhile, or nothing."""
        self.wait_still()
        seen = len(self.messages)
        time.sleep(periods / 20)
        return not any(map(self.moves, self.messages[seen:]))

    def wait_silent(self):
        """Until the last command is a zero, and none has followed it for a second."""

        def is_silent():
            seen = len(self.messages)
            time.sleep(1)
            return 0 < seen == len(self.messages) and not self.is_moving()

        wait_for(is_silent, "the commands to end", patience=10)


class Rig:
    def __init__(self, folder, namespace):
        self.folder = folder
        self.run = folder / "run"
        self.log_file = folder / "log.txt"
        self.nodes = Nodes(namespace, log=self.log_file.open("ab"))
        self.node = rclpy.create_node("rig", namespace=namespace)
        self.decisions = self.listen(Decision, "learner/decision")
        self.episodes = self.listen(Episode, "learner/episode")
        self.statuses = self.listen(Status, "learner/status")
        self.diagnostics = self.listen(DiagnosticArray, "/diagnostics")
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.spinning = True
        self.thread = threading.Thread(target=self.spin)
        self.thread.start()

    def spin(self):
        while self.spinning:
            self.executor.spin_once(0.02)

    def close(self):
        self.nodes.stop(*self.nodes.processes)
        self.spinning = False
        self.thread.join()
        self.node.destroy_node()
        self.nodes.log.close()
        print(self.log())

    def log(self):
        return self.log_file.read_text()

    def listen(self, kind, topic, qos=1000):
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    def publisher(self, kind, topic, qos=1000):
        """Once something listens."""
        publisher = self.node.create_publisher(kind, topic, qos)
        wait_for(publisher.get_subscription_count, f"a subscriber to {topic}")
        # The other side may learn of the match a moment later.
        time.sleep(0.3)
        return publisher

    def repeat(self, kind, topic, make, qos=10, period=0.04):
        """Returns the timer, which can be cancelled and reset."""
        publisher = self.node.create_publisher(kind, topic, qos)
        return self.node.create_timer(period, lambda: publisher.publish(make()))

    def camera(self, topic="image", qos=10, height=72):
        frames = [picture(seed, height=height) for seed in range(5)]
        return self.repeat(Image, topic, lambda: random.choice(frames), qos)

    def rewards(self, topic="reward"):
        publisher = self.publisher(Reward, topic)
        return lambda value, **flags: publisher.publish(Reward(reward=float(value), **flags))

    def start_learner(self, parameters=(), remap=()):
        quick = {"run_dir": self.run, "features.width": 96, "step.duration": 0.2, "reset.settle": 0.1}
        return self.nodes.start("learner", quick | dict(parameters), remap)

    def driving(self, parameters=(), kind=Twist):
        """A learner that is moving a base."""
        base, self.timer = Base(self, kind), self.camera()
        self.learner = self.start_learner({"autostart": True} | dict(parameters))
        base.wait_moving()
        wait_for(lambda: self.statuses)
        return base

    def ask(self, kind, service, request):
        client = self.node.create_client(kind, service)
        wait_for(client.service_is_ready, service)
        futures, began = [client.call_async(request)], time.monotonic()

        def answered():
            # Fast DDS drops an answer if the server has yet to discover the client that it is for.
            if len(futures) == 1 and time.monotonic() > began + 10:
                futures.append(client.call_async(request))
            return [future for future in futures if future.done()]

        return wait_for(answered, f"an answer from {service}")[0].result()

    def call(self, service):
        return self.ask(Trigger, service, Trigger.Request())

    def state(self):
        return self.statuses[-1].state if self.statuses else None

    def concern(self, name, node="learner"):
        """The node's latest message on this concern, if it has one."""
        wanted = f"{self.nodes.namespace[1:]}/{node}: {name}"
        found = (status for array in reversed(self.diagnostics) for status in array.status if status.name == wanted)
        return next((status.message if status.level != b"\0" else None for status in found), None)

    def query(self, sql):
        with contextlib.closing(sqlite3.connect(self.run / "run.sqlite")) as database:
            return database.execute(sql).fetchall()

    def stored(self):
        return self.query("SELECT count(*) FROM interactions")[0][0]
