"""Real Gazebo physics and rendering, briefly."""

import math
import shutil
import subprocess
import sys

import pytest
from nav_msgs.msg import Odometry
from nodes import CHECKOUT
from rig import twist, wait_for
from sensor_msgs.msg import Image, LaserScan
from visuomotor.msg import Decision, Reward

pytestmark = pytest.mark.skipif(
    not (shutil.which("gz") and shutil.which("gazebo_world")), reason="needs Gazebo: ./dev test --gazebo"
)
# Facing the west wall, from 1 m.
START = {"starts.areas": [1, 1, 2, 2], "starts.heading": math.pi, "starts.heading_spread": 0}


def latest(messages, stamp):
    return next((message for message in reversed(messages) if message.header.stamp == stamp), None)


def test_in_lockstep_a_command_moves_the_robot_a_collision_ends_the_episode_and_a_reset_is_fresh(rig):
    images, rewards, poses = rig.listen(Image, "image"), rig.listen(Reward, "reward"), rig.listen(Odometry, "odom")
    rig.nodes.start_gazebo("room")
    world = rig.nodes.start("gazebo_world", {"step.sync": "lockstep"} | START)
    wait_for(lambda: rig.node.count_publishers("image") or world.poll(), "Gazebo", patience=120)
    decisions = rig.publisher(Decision, "learner/decision")

    def next_scene(act):
        stamp = images[-1].header.stamp if images else None
        act()
        image = wait_for(lambda: images and images[-1].header.stamp != stamp and images[-1])
        reward, pose = (wait_for(lambda found=found: latest(found, image.header.stamp)) for found in (rewards, poses))
        return image, reward, pose.pose.pose.position.x

    def forward():
        decisions.publish(Decision(header=images[-1].header, command=twist(0.6)))

    def difference(one, other):
        return sum(abs(a - b) for a, b in zip(one.data, other.data, strict=True)) / len(one.data)

    first, _, x = next_scene(lambda: rig.call("reset"))
    assert (first.width, first.height, x) == (320, 240, pytest.approx(1, abs=0.02))
    _, reward, x = next_scene(forward)
    assert (reward.reward, reward.terminated, x) == (-1, False, pytest.approx(0.7, abs=0.04))
    assert not next_scene(forward)[1].terminated
    crash, reward, _ = next_scene(forward)
    assert (reward.reward, reward.terminated) == (-20, True)
    fresh, reward, _ = next_scene(lambda: rig.call("reset"))
    assert (reward.reward, reward.terminated) == (0, False)
    assert difference(fresh, first) < difference(crash, first) / 3


def test_running_freely_the_hallway_robot_sees_scans_and_is_refereed_and_a_wrong_model_is_named(rig):
    scans, images, rewards = rig.listen(LaserScan, "scan"), rig.listen(Image, "image"), rig.listen(Reward, "reward")
    rig.nodes.start_gazebo("hallway")
    assert rig.nodes.start("gazebo_world", {"gazebo.model": "waffle"}).wait(120) == 1
    assert "waffle" in rig.log() and "robot" in rig.log()

    rig.nodes.start("gazebo_world", START | {"starts.areas": [0.5, 0.5, 0.75, 0.75]})
    rig.nodes.start("referee", {"scan_topic": "scan"})
    wait_for(lambda: images and len(scans) > 3, "sensors", patience=120)
    assert scans[-1].ranges[180] == pytest.approx(0.5, abs=0.04)
    assert not rewards
    rig.publisher(type(twist()), "cmd_vel").publish(twist(0.2))
    assert wait_for(lambda: rewards, "a collision")[0].reward == -20
    assert "scan shows an obstacle" in rig.log() and "does not link" not in rig.log()


def test_a_world_that_lacks_a_system_is_told_which(rig):
    lines = (CHECKOUT / "worlds" / "room.sdf").read_text().splitlines()
    (rig.folder / "bare.sdf").write_text("\n".join(line for line in lines if "UserCommands" not in line))
    rig.nodes.start_gazebo("bare", rig.folder)
    assert rig.nodes.start("gazebo_world").wait(120) == 1
    assert "lacks these systems: UserCommands;" in rig.log()


def test_one_drive_through_the_flat_is_repeated_in_other_light():
    words = [CHECKOUT / "benches" / "route.py", CHECKOUT / "worlds" / "flat", "study", "--cases", "changed"]
    done = subprocess.run([sys.executable, *words, "--starts", "2", "--no-baseline"], capture_output=True, text=True)
    assert "study, changed: 2/2" in done.stdout, done
