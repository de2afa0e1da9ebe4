"""Records a live room run as `ros2 bag record` does: each message's bytes, with the time that it was received."""

from functools import partial
from pathlib import Path
from typing import Any

import rclpy
from bags import Message
from geometry_msgs.msg import Twist
from nodes import Nodes, configs
from sensor_msgs.msg import Image
from visuomotor.msg import Decision, Episode, Reward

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
    with Nodes(namespace, configs("room")) as nodes:
        learner = nodes.start("learner", {"run_dir": run, "step.sync": sync} | parameters)
        # The learner cannot begin without the simulator, so nothing of its own is missed.
        while not node.count_publishers("learner/decision"):
            rclpy.spin_once(node, timeout_sec=0.05)
            nodes.check()
        nodes.start("simulator", {"step.sync": sync})
        while learner.poll() is None:
            rclpy.spin_once(node, timeout_sec=0.05)
            nodes.check(finishing=learner)
    count = -1
    while count < len(messages):
        count = len(messages)
        rclpy.spin_once(node, timeout_sec=0.3)
    node.destroy_node()
    return sorted(messages, key=lambda message: message.nanoseconds)
