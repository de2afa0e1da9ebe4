"""A learner under a 1920 × 1080 camera at 30 Hz: its memory, how old its frames are, and gaps in cmd_vel.

./dev bench soak [--minutes 10]
"""

import argparse
import array
import itertools
import multiprocessing
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy
import rclpy
from geometry_msgs.msg import TwistStamped
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from visuomotor.msg import Decision, Reward, Status

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tools"))
from nodes import Nodes

WIDTH, HEIGHT, RATE, BLOCK = 1920, 1080, 30, 40


def camera() -> None:
    """Random blocks, with one band changed in each frame so that no two are stored as one."""
    rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
    node, rng = rclpy.create_node("camera", namespace="/sim"), numpy.random.default_rng(0)
    publisher = node.create_publisher(Image, "image", 1)
    frame = Image(
        width=WIDTH, height=HEIGHT, step=3 * WIDTH, encoding="rgb8", data=array.array("B", bytes(3 * WIDTH * HEIGHT))
    )
    bands = numpy.frombuffer(frame.data, numpy.uint8).reshape(HEIGHT // BLOCK, BLOCK, WIDTH, 3)
    count = itertools.count()

    def publish() -> None:
        bands[next(count) % len(bands)] = rng.integers(0, 256, (WIDTH // BLOCK, 3), numpy.uint8).repeat(BLOCK, axis=0)
        frame.header.stamp = node.get_clock().now().to_msg()
        publisher.publish(frame)

    node.create_timer(1 / RATE, publish)
    rclpy.spin(node)


def seconds(header: Header) -> float:
    return float(header.stamp.sec + header.stamp.nanosec / 1e9)


def megabytes(pid: int) -> float:
    """Memory of its own, without mapped files and the middleware's shared segments."""
    status = Path(f"/proc/{pid}/status").read_text().split()
    return int(status[status.index("RssAnon:") + 1]) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    minutes = parser.parse_args().minutes
    multiprocessing.Process(target=camera, daemon=True).start()
    rclpy.init()
    node = rclpy.create_node("base", namespace="/sim")
    commands: list[float] = []
    ages: list[float] = []
    statuses: list[Status] = []
    rewards = node.create_publisher(Reward, "reward", 10)

    def decided(decision: Decision) -> None:
        ages.append(time.time() - seconds(decision.header))
        rewards.publish(Reward(reward=float(decision.action)))

    # By their stamps, so that this script's own delays do not count. A lost command still shows as a gap.
    node.create_subscription(TwistStamped, "cmd_vel", lambda sent: commands.append(seconds(sent.header)), 100)
    node.create_subscription(Decision, "learner/decision", decided, 10)
    node.create_subscription(Status, "learner/status", statuses.append, 10)
    node.create_service(Trigger, "reset", lambda *_: Trigger.Response(success=True))
    with tempfile.TemporaryDirectory() as folder, Nodes() as nodes:
        parameters = {"run_dir": folder, "autostart": True, "reset_service": "reset", "episode.max_steps": 30}
        learner = nodes.start("learner", parameters | {"stamped_commands": True})
        began = time.monotonic()
        for tenth in range(1, 11):
            while time.monotonic() < began + 6 * minutes * tenth:
                rclpy.spin_once(node, timeout_sec=0.1)
            print(f"{statuses[-1].interactions} interactions, {megabytes(learner.pid):.0f} MB", flush=True)
    gaps = [1000 * (later - earlier) for earlier, later in itertools.pairwise(commands)]
    print(f"cmd_vel: {len(gaps)} gaps, the median {statistics.median(gaps):.0f} ms, the longest {max(gaps):.0f} ms")
    print(
        f"a frame's age at its decision: median {1000 * statistics.median(ages):.0f} ms, most {1000 * max(ages):.0f} ms"
    )


if __name__ == "__main__":
    main()
