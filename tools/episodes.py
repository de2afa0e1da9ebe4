"""Runs the learner node against a world that has been started, to learn or to be tested."""

import time
from collections.abc import Iterable, Mapping
from pathlib import Path

import rclpy
from nodes import Nodes
from rclpy.node import Node
from std_srvs.srv import Trigger
from visuomotor.msg import Episode


def learn(nodes: Nodes, parameters: Mapping[str, object]) -> None:
    """Waits until it stops by itself."""
    learner = nodes.start("learner", parameters)
    while learner.poll() is None:
        time.sleep(0.2)
        nodes.check(finishing=learner)
    nodes.check(finishing=learner)
    nodes.stop(learner)


def act_for(
    nodes: Nodes,
    run_dir: Path,
    count: int,
    listener: Node | None = None,
    parameters: Mapping[str, object] | None = None,
    remap: Iterable[str] = (),
) -> list[Episode]:
    """A `listener` goes on hearing its own topics meanwhile."""
    learner = nodes.start(
        "learner", {"run_dir": run_dir, "mode": "act", "autostart": False, **(parameters or {})}, remap
    )
    node = listener or rclpy.create_node("tester", namespace=nodes.namespace)
    episodes: list[Episode] = []
    node.create_subscription(Episode, "learner/episode", episodes.append, count)
    start = node.create_client(Trigger, "learner/start")
    asked = 0.0
    while len(episodes) < count:
        rclpy.spin_once(node, timeout_sec=0.2)
        nodes.check()
        # Asked again and again, because in timed steps a robot that was lost waits to be told.
        if node.count_publishers("learner/episode") and start.service_is_ready() and time.monotonic() > asked + 2:
            asked = time.monotonic()
            start.call_async(Trigger.Request())
    nodes.stop(learner)
    if not listener:
        node.destroy_node()
    return episodes[:count]
