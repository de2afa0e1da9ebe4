"""Both kinds of step, over real topics."""

import time

import pytest
from geometry_msgs.msg import TwistStamped
from nodes import configs
from rig import Base, inspect, picture, wait_for
from sensor_msgs.msg import Image
from std_msgs.msg import Float32
from std_srvs.srv import Trigger
from visuomotor.msg import Decision, Reward


class TwoDoors:
    """A lockstep world of one choice: left pays in one view, and right in the other."""

    def __init__(self, rig):
        self.rig, self.stamp, self.resets, self.offer, self.correct = rig, 0, 0, None, []
        self.images = rig.node.create_publisher(Image, "image", 10)
        self.rewards = rig.node.create_publisher(Reward, "reward", 10)
        rig.node.create_service(Trigger, "reset", self.reset)
        rig.node.create_subscription(Decision, "learner/decision", self.step, 10)
        rig.node.create_timer(0.2, self.publish)

    def present(self, **reward):
        self.stamp += 1
        self.offer = (picture(self.resets % 2), Reward(**reward))
        for message in self.offer:
            message.header.stamp.sec = self.stamp
        self.publish()

    def publish(self):
        if self.offer:
            self.images.publish(self.offer[0])
            self.rewards.publish(self.offer[1])

    def reset(self, _, response):
        self.resets += 1
        self.present()
        response.success = True
        return response

    def step(self, decision):
        if decision.header.stamp.sec == self.stamp:
            self.correct.append(decision.name == ["left", "right"][self.resets % 2])
            self.present(reward=10.0 if self.correct[-1] else -10.0, terminated=True)


@pytest.mark.parametrize("algorithm", ["rlvc", "vapi", "hybrid"])
def test_lockstep_learns_then_acts_and_stores_nothing_more(rig, algorithm):
    world = TwoDoors(rig)
    lockstep = {"step.sync": "lockstep", "reset_service": "reset", "autostart": True, "algorithm": algorithm}
    assert rig.start_learner(lockstep | {"stop_after.interactions": 120}).wait(90) == 0
    assert rig.query("SELECT reward > 0 FROM interactions") == [(right,) for right in world.correct[:120]]

    world.correct.clear()
    assert rig.start_learner(lockstep | {"mode": "act", "stop_after.episodes": 10}).wait(60) == 0
    assert world.correct == [True] * 10
    assert inspect(rig.run)["interactions"] == 120


def test_timed_steps_store_what_was_decided_with_every_reward_once(rig):
    base = rig.driving({"reward_topics": ["reward", "bonus"], "scalar_reward_topics": ["plain"]})
    reward, bonus, plain = rig.rewards(), rig.rewards("bonus"), rig.publisher(Float32, "plain")
    for _ in range(300):
        reward(1)
        bonus(1000)
        plain.publish(Float32(data=0.5))
    reward("nan")
    wait_for(lambda: rig.statuses[-1].total_reward == 300 * 1001.5, "every reward")
    reward(-7, terminated=True)

    episode = wait_for(lambda: rig.episodes)[0]
    assert base.stays_still()
    assert (episode.ending, episode.total_reward) == ("terminated", 300 * 1001.5 - 7)
    steps = rig.query("SELECT action, reward, next_frame IS NULL FROM interactions")
    assert sum(reward for _, reward, _ in steps) == episode.total_reward
    assert [ended for _, _, ended in steps] == [0] * (episode.steps - 1) + [1]
    assert [action for action, _, _ in steps][-len(rig.decisions) :] == [decision.action for decision in rig.decisions]
    assert "refused a reward of NaN" in wait_for(lambda: rig.concern("reward values"))


def test_stamped_commands_carry_the_time_now(rig):
    base = rig.driving({"stamped_commands": True}, TwistStamped)
    header = base.messages[-1].header
    assert abs(header.stamp.sec - time.time()) < 5
    assert header.frame_id == "base_link"


def test_end_episode_truncates_and_the_reset_service_begins_the_next(rig):
    resets = []
    rig.node.create_service(Trigger, "again", lambda *_: resets.append(1) or Trigger.Response(success=True))
    rig.driving({"reset_service": "again"})
    rig.call("learner/end_episode")
    wait_for(lambda: rig.statuses[-1].episode == 2 and rig.statuses[-1].steps > 0)
    assert ([episode.ending for episode in rig.episodes], len(resets)) == (["truncated"], 2)
    assert rig.query("SELECT count(*) FROM interactions WHERE next_frame IS NULL") == [(0,)]


def test_the_timed_simulator_is_driven_by_cmd_vel_alone(rig):
    rig.nodes.files = configs("room", "timed")
    base = Base(rig)
    rig.nodes.start("simulator", {"time_scale": 2})
    assert rig.nodes.start("learner", {"run_dir": rig.run, "stop_after.episodes": 2}).wait(120) == 0
    assert inspect(rig.run)["episodes"] == 2
    assert rig.query("SELECT count(*) FROM frames")[0][0] > 2
    assert min(reward for (reward,) in rig.query("SELECT reward FROM interactions")) < -0.5
    base.wait_still()


def test_lockstep_with_the_simulator_is_reproducible(rig):
    rig.nodes.files = configs("room")
    runs = []
    for name in ("first", "second"):
        rig.run = rig.folder / name
        simulator = rig.nodes.start("simulator", {"paths_picture": rig.folder / "paths.png"})
        assert rig.nodes.start("learner", {"run_dir": rig.run, "stop_after.interactions": 130}).wait(120) == 0
        rig.nodes.stop(simulator)
        runs.append((rig.query("SELECT * FROM interactions"), (rig.run / "policy.bin").read_bytes()))
    assert runs[0] == runs[1]
    assert (rig.folder / "paths.png").read_bytes().startswith(b"\x89PNG")
