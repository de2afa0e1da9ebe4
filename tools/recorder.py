"""Records a live room run as `ros2 bag record` does: each message's bytes, with the time that it was received."""

import time
from functools import partial
from pathlib import Path
from typing import Any

import rclpy
from bags import Message
from geometry_msgs.msg import Twist
from nodes import Nodes, configs
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger
from visuomotor.msg import Decision, Episode, Reward

DISCOVERY_SECONDS = 2.0
TOPICS = {"image": Image, "cmd_vel": Twist, "reward": Reward, "learner/decision": Decision, "learner/episode": Episode}


def record_room(run: Path, parameters: dict[str, object], sync: str, namespace: str = "/recorded") -> list[Message]:
    """Runs the simulator and a learner with these parameters, until the learner exits."""
    messages: list[Message] = []

    def keep(topic: str, kind: type, data: bytes, info: dict[str, Any]) -> None:
        name = f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}"
        messages.append(Message(info["received_timestamp"], f"/{topic}", name, data))

    node = rclpy.create_node("recorder", namespace=namespace)
    for topic, kind in TOPICS.items():
        node.create_subscription(kind, topic, partial(keep, topic, kind), 5000, raw=True)
    start = node.create_client(Trigger, "learner/start")
    with Nodes(namespace, configs("room")) as nodes:
        nodes.start("simulator", {"step.sync": sync})
        learner = nodes.start("learner", {"run_dir": run, "step.sync": sync, "autostart": False} | parameters)
        # Messages sent before the recorder has been discovered would be lost.
        discovered = 0.0
        while not discovered or time.monotonic() < discovered + DISCOVERY_SECONDS:
            rclpy.spin_once(node, timeout_sec=0.05)
            nodes.check()
            if not discovered and start.service_is_ready() and all(map(node.count_publishers, TOPICS)):
                discovered = time.monotonic()
        start.call_async(Trigger.Request())
        while learner.poll() is None:
            rclpy.spin_once(node, timeout_sec=0.05)
            nodes.check(finishing=learner)
    count = -1
    while count < len(messages):
        count = len(messages)
        rclpy.spin_once(node, timeout_sec=0.3)
    node.destroy_node()
    return sorted(messages, key=lambda message: message.nanoseconds)
