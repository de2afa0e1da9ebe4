"""Bags of people who steer with a stick, and of the tools that they do it with."""

import json
import math

import numpy as np
import pytest
from bags import command, header, make, message, query, raw_frame, write_bag
from rig import inspect, refusal, visuomotor
from test_bags import ROUTE, SMALL, SPEEDS, drive, pixels

TICKS = 200


def frames(start=100.0):
    return [raw_frame(start + tick / 10, pixels(tick)) for tick in range(TICKS + 1)]


def steered(speed=0.2, turn=0.5, start=100.0):
    """Twenty seconds of bends, one each way."""
    turns = [turn * math.sin(2 * math.pi * tick / TICKS) for tick in range(TICKS)]
    return sorted(frames(start) + [command(start + tick / 10, speed, rate) for tick, rate in enumerate(turns)])


def load(tmp_path, *drives, options=()):
    bags = [write_bag(tmp_path / f"bag{number}", messages) for number, messages in enumerate(drives)]
    return visuomotor("import", *bags, tmp_path / "run", *SMALL, *options).stdout


def actions(run):
    stored = {name: json.loads(value) for name, value in query(run, "SELECT * FROM settings")}
    velocity = "actions.{}.{}".format
    return {it: (stored[velocity(it, "linear_x")], stored[velocity(it, "angular_z")]) for it in stored["actions.names"]}


def taken(run):
    return [action for (action,) in query(run, "SELECT action FROM interactions ORDER BY id")]


@pytest.mark.parametrize("options", [[], ["--set", "actions.names=[forward, left, right]"]])
def test_smooth_arcs_teach_their_bends_with_actions_of_their_own_or_named_ones(tmp_path, options):
    output = load(tmp_path, steered(), options=options)
    velocities = list(actions(tmp_path / "run").values())
    assert len(velocities) == (3 if options else 5) and ("from the driving" in output) == (not options)
    speeds, turns = np.array([velocities[action] for action in taken(tmp_path / "run")]).T
    assert len(turns) >= 39
    bends = [turns[half].sum() / speeds[half].sum() for half in (slice(20), slice(20, None))]
    assert bends == pytest.approx([5 / math.pi, -5 / math.pi], rel=0.25)


def test_the_actions_span_all_the_bags_of_an_import_and_then_stay(tmp_path):
    load(tmp_path, steered(turn=0.0), steered(turn=0.8, start=200.0))
    derived = actions(tmp_path / "run")
    assert derived["forward"] == (0.2, 0.0) and derived["hard_right"] == pytest.approx((0.2, -0.8), abs=0.02)
    visuomotor("import", write_bag(tmp_path / "more", steered(0.1, 0.2, 300.0)), tmp_path / "run")
    assert actions(tmp_path / "run") == derived


def test_a_fast_joystick_loses_no_step_and_the_limits_keep_its_curve(tmp_path):
    load(tmp_path, steered(0.7, 0.7))
    assert len(taken(tmp_path / "run")) >= 39
    assert actions(tmp_path / "run")["hard_left"] == pytest.approx((0.25, 0.25), abs=0.01)


def test_a_driver_that_sends_only_changes_loses_no_step(tmp_path):
    route = [0] * 12 + [1] * 8 + [0] * 14 + [2] * 6 + [None]
    changes = [step for step in range(41) if step == 0 or route[step] != route[step - 1]]
    load(tmp_path, sorted(frames() + [command(100 + step / 2, *SPEEDS[route[step]]) for step in changes]))
    assert taken(tmp_path / "run") == route[:-1]


def test_an_idle_tools_zeros_and_a_drifting_stick_change_no_step(tmp_path):
    idle = [command(100.05 + tick / 10, 0.0, 0.0) for tick in range(40)]
    drifting = [command(104.1 + tick / 10, 0.0, 0.004) for tick in range(60)]
    waiting = [raw_frame(104.1 + tick / 10, pixels(tick)) for tick in range(60)]
    output = load(tmp_path, sorted(drive(rewarded=False) + idle + drifting + waiting), options=["--goal-at-end"])
    assert taken(tmp_path / "run") == ROUTE and "kept only" not in output
    assert list(actions(tmp_path / "run").values()) == [SPEEDS[action] for action in range(3)]


@pytest.mark.parametrize("algorithm", ["hybrid", "rlvc", "vapi"])
def test_a_bag_with_no_rewards_and_no_goal_is_imitated(tmp_path, algorithm):
    laps = [steered(start=100.0 * lap) for lap in range(1, 9)]
    assert "so it is imitated" in load(tmp_path, *laps)
    assert inspect(tmp_path / "run")["successes"] == 0
    visuomotor("train", tmp_path / "run", "--algorithm", algorithm)
    score = json.loads(visuomotor("score", tmp_path / "run", tmp_path / "bag0", "--json").stdout)
    assert score["steering_rms"] < 0.6 * score["constant_rms"] and score["sources"][0]["seen_share"] == 1


def test_rewards_on_another_topic_are_not_passed_over(tmp_path):
    moved = [each._replace(topic="/robot/reward") if each.topic == "/reward" else each for each in drive()]
    assert "reward_topics=/robot/reward" in refusal("import", write_bag(tmp_path / "bag", moved), tmp_path / "run")


def test_a_bag_whose_camera_mostly_failed_says_so_first(tmp_path):
    output = load(tmp_path, [each for each in steered() if each.topic != "/image" or each.nanoseconds < 105e9])
    assert "kept only 4.5 s of 19.9 s" in output.splitlines()[0] and "in the frames" in output.splitlines()[0]


def test_a_camera_that_froze_on_the_way_or_from_the_start_teaches_nothing_of_the_rest(tmp_path):
    def frozen_from(first):
        still = [raw_frame(100 + tick / 10, pixels(min(tick, first))) for tick in range(TICKS + 1)]
        return sorted(still + [each for each in steered() if each.topic != "/image"])

    assert "no whole step" in refusal("import", write_bag(tmp_path / "frozen", frozen_from(0)), tmp_path / "run")
    assert "kept only" in load(tmp_path, frozen_from(50))
    assert len(taken(tmp_path / "run")) == 10


def test_a_bag_from_a_cropped_camera_is_refused_by_its_camera_info(tmp_path):
    def filmed(focal_length, start):
        region = make("sensor_msgs/msg/RegionOfInterest", 0, 0, 0, 0, False)
        calibration = ("plumb_bob", np.zeros(5), np.full(9, focal_length), np.zeros(9), np.zeros(12), 0, 0, region)
        info = message(start, "/camera_info", "sensor_msgs/msg/CameraInfo", header(start), 72, 96, *calibration)
        return [info, *drive(start=start)]

    load(tmp_path, filmed(80.0, 100.0), filmed(81.0, 200.0))
    assert "field of view" in refusal("import", write_bag(tmp_path / "crop", filmed(136.0, 300.0)), tmp_path / "run")
    assert inspect(tmp_path / "run")["interactions"] == 16
