"""Importing bags that another writer made."""

import os
import shutil
import subprocess

import numpy as np
import pytest
from bags import Message, command, header, message, query, raw_frame, reward, stored_steps, velocity, write_bag
from nodes import CHECKOUT, configs
from recorder import record_room
from rig import inspect, refusal, visuomotor

FORWARD, LEFT, RIGHT = range(3)
SPEEDS = {FORWARD: (0.2, 0.0), LEFT: (0.0, 0.6), RIGHT: (0.0, -0.6), None: (0.0, 0.0), "reverse": (-0.2, 0.0)}
ROUTE = [FORWARD, FORWARD, LEFT, FORWARD, RIGHT, RIGHT, RIGHT, FORWARD]
SMALL = ("--set", "features.width=64")


def pixels(seed):
    """Longer than one of SQLite's pages."""
    return np.random.default_rng(seed).integers(0, 256, (12, 16), np.uint8).repeat(6, 0).repeat(6, 1)


def drive(route=ROUTE, start=100.0, rewarded=True, stamped=False):
    """Frames and commands at 10 Hz, with a new action every half second. The last reward ends the episode."""
    messages = []
    for tick in range(5 * len(route) + 1):
        seconds, step = start + tick / 10, tick // 5
        messages.append(raw_frame(seconds, pixels(round(seconds * 10))))
        messages.append(command(seconds, *SPEEDS[[*route, None][step]], stamped))
        if rewarded and tick % 5 == 4:
            messages.append(reward(seconds + 0.05, step + 1.0, terminated=step + 1 == len(route)))
    return messages


def imported(tmp_path, messages, *options, name="run", **writing):
    bag = write_bag(tmp_path / "written", messages, **writing).rename(tmp_path / f"{name} bag?#")
    output = visuomotor("import", bag, tmp_path / name, *SMALL, *options).stdout
    return [step[1:3] for step in stored_steps(tmp_path / name)], output


EXPECTED = [(action, step + 1.0) for step, action in enumerate(ROUTE)]


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("compression", ["none", "file", "message"])
def test_every_storage_gives_the_steps_that_were_driven(tmp_path, storage, compression):
    messages = drive(stamped=compression == "file")
    steps, output = imported(tmp_path, messages, storage=storage, compression=compression)
    assert steps == EXPECTED
    assert "used /image: 41 messages" in output and "skipped" not in output
    frames = [step[3:] for step in stored_steps(tmp_path / "run")]
    assert [after for _, after in frames] == [before for before, _ in frames[1:]] + [None]


def test_a_split_bag_is_known_by_content_and_its_order_does_not_matter(tmp_path):
    messages = drive()
    parts = [write_bag(tmp_path / "late", messages[50:]), write_bag(tmp_path / "early", messages[:50][::-1], "sqlite3")]
    (tmp_path / "split").mkdir()
    for name, part in zip("ab", parts, strict=True):
        shutil.copy(next(file for file in part.iterdir() if file.suffix != ".yaml"), tmp_path / "split" / name)
    visuomotor("import", tmp_path / "split", tmp_path / "run", *SMALL)
    assert [step[1:3] for step in stored_steps(tmp_path / "run")] == EXPECTED


def test_bags_add_up_and_none_counts_twice_in_any_storage(tmp_path):
    first, copy = write_bag(tmp_path / "first", drive()), write_bag(tmp_path / "copy", drive(), "sqlite3")
    second = write_bag(tmp_path / "second", drive(start=200.0))
    output = visuomotor("import", first, copy / "copy.db3", second, first, tmp_path / "run", *SMALL).stdout
    assert output.count("already imported") == 2
    assert [step[0] for step in stored_steps(tmp_path / "run")] == [1] * 8 + [2] * 8
    assert "is a bag" in refusal("import", first, second)


def test_standing_still_reversing_and_camera_gaps_are_not_stored(tmp_path):
    route = [FORWARD, None, None, LEFT, "reverse", "reverse", RIGHT, *[FORWARD] * 4, LEFT]
    messages = [each for each in drive(route) if each.topic != "/image" or not 103.6e9 < each.nanoseconds < 105.5e9]
    steps, output = imported(tmp_path, messages)
    assert [action for action, _ in steps] == [FORWARD, LEFT, RIGHT, LEFT]
    assert "none of the actions goes: 10" in output and "gaps of over a second in the frames: 1" in output


def test_a_truncation_keeps_its_next_frame_and_a_scalar_topic_is_enough(tmp_path):
    scalars = [message(100.3 + step / 2, "/score", "std_msgs/msg/Float32", 0.5) for step in range(8)]
    steps, _ = imported(tmp_path, drive(rewarded=False) + scalars, "--set", "scalar_reward_topics=score", name="scalar")
    assert steps == [(action, 0.5) for action in ROUTE]
    imported(tmp_path, [*drive([LEFT], rewarded=False), reward(100.45, 2.0, truncated=True)])
    assert query(tmp_path / "run", "SELECT reward, next_frame NOT NULL FROM interactions") == [(2.0, 1)]
    assert inspect(tmp_path / "run")["latest_episodes"][0]["ending"] == "truncated"


def test_two_cameras_make_one_percept_and_either_may_be_compressed(tmp_path):
    jpeg = np.frombuffer((CHECKOUT / "worlds/photos/coffee.jpg").read_bytes(), np.uint8)
    kind = "sensor_msgs/msg/CompressedImage"
    rear = [message(100 + tick / 10, "/rear/compressed", kind, header(0), "jpeg", jpeg) for tick in range(41)]
    assert imported(tmp_path, drive() + rear, "--set", "image_topics=[image, rear]")[0] == EXPECTED
    assert query(tmp_path / "run", "SELECT count(DISTINCT jpeg) FROM pictures GROUP BY camera") == [(9,), (1,)]


@pytest.mark.parametrize("parking", [[], ["reverse"] * 3])
def test_goal_at_end_rewards_the_last_step(tmp_path, parking):
    steps, _ = imported(tmp_path, drive(ROUTE + parking, rewarded=False), "--goal-at-end")
    assert steps == [(action, 100.0 * (step == 7)) for step, action in enumerate(ROUTE)]
    assert query(tmp_path / "run", "SELECT count(*) FROM goal_views") == [(1,)]
    assert inspect(tmp_path / "run")["successes"] == 1


@pytest.mark.parametrize(("missing", "advice"), [("/image", "image_topics"), ("/cmd_vel", "--velocity-topic")])
def test_a_missing_topic_is_refused_with_the_topics_that_are_there(tmp_path, missing, advice):
    moved = [each._replace(topic="/robot" + each.topic) if each.topic == missing else each for each in drive()]
    error = refusal("import", write_bag(tmp_path / "bag", moved), tmp_path / "run")
    assert advice in error and f"/robot{missing} (41 of " in error and "/reward (8 of visuomotor/msg/Reward)" in error
    assert not (tmp_path / "run").exists()


def test_what_is_not_a_usable_bag_is_refused_with_the_reason(tmp_path):
    (tmp_path / "old.bag").write_bytes(b"#ROSBAG V2.0\n")
    (tmp_path / "empty.mcap").touch()
    (tmp_path / "nothing").mkdir()
    write_bag(tmp_path / "still", drive([None] * 3))
    reasons = {"old.bag": "rosbags-convert", "empty.mcap": "neither", "nothing": "holds no"}
    for source, reason in (reasons | {"still": "no whole step"}).items():
        assert reason in refusal("import", tmp_path / source, tmp_path / "run")


def test_unreadable_messages_are_counted_and_the_rest_is_kept(tmp_path):
    short = message(101.0, "/image", "sensor_msgs/msg/Image", header(0), 48, 64, "mono8", 0, 64, pixels(0)[0])
    messages = [short if each[:2] == short[:2] else each for each in drive()]
    junk = [Message(100_010_000_000, "/cmd_vel", "geometry_msgs/msg/Twist", b"\0\1\0\0junk"), reward(100.2, np.nan)]
    steps, output = imported(tmp_path, messages + junk)
    assert steps == EXPECTED[:1] + EXPECTED[3:]
    assert "needs 48 rows" in output and "/cmd_vel that cannot be read: 1" in output and "not finite" in output


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("compression", ["none", "file"])
def test_a_bag_that_was_cut_off_gives_what_is_whole(tmp_path, storage, compression):
    bag = write_bag(tmp_path / "bag", drive(ROUTE * 20), storage, compression)
    (bag / "metadata.yaml").unlink()
    (file,) = bag.iterdir()
    os.truncate(file, file.stat().st_size // 2)
    output = visuomotor("import", bag, tmp_path / "run", *SMALL).stdout
    actions = [step[1] for step in stored_steps(tmp_path / "run")]
    assert 60 < len(actions) < 90 and actions == (ROUTE * 20)[: len(actions)]
    assert f"skipped {file.name} after its first" in output and "it is cut off" in output


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_damage_anywhere_is_survived(tmp_path, storage):
    file = next(file for file in write_bag(tmp_path / "bag", drive()[:30], storage).iterdir() if file.suffix != ".yaml")
    sound, rng = np.frombuffer(file.read_bytes(), np.uint8), np.random.default_rng(0)
    for attempt in range(25):
        damaged = sound.copy()
        damaged[rng.integers(16, len(sound), 20)] = rng.integers(0, 256, 20)
        file.write_bytes(damaged.tobytes()[: len(sound) - 9000 * (attempt % 2)])
        done = subprocess.run(["visuomotor", "import", file, tmp_path / f"run{attempt}", *SMALL], capture_output=True)
        assert (done.returncode, len(done.stderr.splitlines())) in [(0, 0), (1, 1)], done.stderr


def test_dropping_episodes_removes_their_steps_and_frames_or_nothing(tmp_path):
    run = tmp_path / "run"
    imported(tmp_path, [each for episode in range(4) for each in drive(start=100.0 + 10 * episode)])
    before = stored_steps(run)
    assert "no episode 9" in refusal("drop", run, "1", "9")
    assert stored_steps(run) == before
    visuomotor("drop", run, "1", "3-4")
    assert stored_steps(run) == [step for step in before if step[0] == 2]
    assert inspect(run)["frames"] == 9


def test_training_with_other_features_makes_a_new_run_and_leaves_the_old(tmp_path):
    old, new = tmp_path / "run", tmp_path / "new"
    imported(tmp_path, drive())
    assert "--into" in refusal("train", old, "--features", "subwindows")
    assert "stored 64 wide" in refusal("train", old, "--set", "features.width=320", "--into", new)
    visuomotor("train", old, "--features", "subwindows", "--into", new)
    assert [step[:3] for step in stored_steps(new)] == [step[:3] for step in stored_steps(old)]
    assert [query(run, "SELECT DISTINCT width FROM frames") for run in (old, new)] == [[(128,)], [(363,)]]
    assert inspect(new)["policy"] and not inspect(old)["policy"]
    assert "holds a run already" in refusal("train", old, "--into", new)


@pytest.mark.parametrize("lateness", [-0.002, 0.0015, 0.02])
def test_a_last_reward_counts_though_the_nodes_answer_reaches_the_recorder_first(tmp_path, lateness):
    messages = [raw_frame(100 + tick / 10, pixels(tick)) for tick in range(12)]
    for seconds, action in [(100.0, LEFT), (100.5, FORWARD)]:
        twist = velocity(*SPEEDS[action])
        fields = (header(seconds), action, "", twist, np.zeros(3), False, 1.0)
        messages.append(message(seconds + 0.01, "/learner/decision", "visuomotor/msg/Decision", *fields))
    messages += [
        command(100.65, 0.0, 0.0),
        message(100.652, "/learner/episode", "visuomotor/msg/Episode", header(100.65), 1, 2, 99.0, "terminated"),
        reward(100.65 + lateness, -1.0),
        reward(100.6501 + lateness, 100.0, terminated=True),
    ]
    steps, _ = imported(tmp_path, messages)
    assert steps == [(LEFT, 0.0), (FORWARD, 99.0)]
    assert stored_steps(tmp_path / "run")[-1][4] is None


@pytest.mark.parametrize(("sync", "interactions"), [("lockstep", 120), ("timed", 25)])
def test_a_recording_of_the_live_node_imports_to_what_the_node_stored(ros, tmp_path, sync, interactions):
    parameters = {"stop_after.interactions": interactions, "episode.max_steps": 7, "features.width": 64}
    messages = record_room(tmp_path / "live", parameters, sync, f"/recorded_{sync}")
    live = stored_steps(tmp_path / "live")[:interactions]
    for storage in ["mcap", "sqlite3"]:
        options = ("--params", *configs("room"), "--set", f"step.sync={sync}")
        imported(tmp_path, messages, *options, name=storage, storage=storage)
        steps = stored_steps(tmp_path / storage)[:interactions]
        if sync == "lockstep":
            assert steps == live
        # In timed steps no decision names an episode's last frame, and a reward can race a decision.
        assert [(*step[:2], step[3], not step[4]) for step in steps] == [
            (*step[:2], step[3], not step[4]) for step in live
        ]
        assert [step[2] for step in steps] == pytest.approx([step[2] for step in live], abs=0.21)
