"""Bags as real recorders, simulators and drivers leave them."""

import shutil
import struct

import numpy as np
import pytest
from bags import TYPES, command, header, message, query, velocity, write_bag
from rig import refusal, visuomotor
from rosbags.typesys import get_types_from_msg
from test_bags import EXPECTED, FORWARD, LEFT, ROUTE, SMALL, SPEEDS, drive, imported


def retimed(messages, clock):
    return [each._replace(nanoseconds=round(clock(each.nanoseconds / 1e9) * 1e9)) for each in messages]


def stepped(seconds):
    """The clock is set on by `seconds` in the middle of the fifth step, for stamps and recorder alike."""
    before = [each for each in drive() if each.nanoseconds < 102.22e9]
    return before + drive(start=100.0 + seconds)[len(before) :]


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("seconds", [-0.33, -1.53, -60.03])
def test_a_clock_that_is_set_back_changes_no_step(tmp_path, storage, seconds):
    steps, output = imported(tmp_path, stepped(seconds), storage=storage)
    assert steps == EXPECTED and f"clock: 1 (the first: {-seconds:.1f} s)" in output


@pytest.mark.parametrize("seconds", [-60.03, 0.7, 8_640_000])
def test_the_recorders_clock_may_be_set_though_the_cameras_is_not(tmp_path, seconds):
    steps, output = imported(tmp_path, retimed(drive(), lambda time: time + seconds * (time > 102.22)))
    assert steps == EXPECTED and "of the recorder's clock: 1" in output


def test_a_clock_that_is_set_on_keeps_the_route_and_its_end(tmp_path):
    steps, _ = imported(tmp_path, stepped(8_640_000))
    assert steps[:4] == EXPECTED[:4] and [action for action, _ in steps[-3:]] == ROUTE[-3:]
    assert query(tmp_path / "run", "SELECT ending FROM episodes") == [("terminated",)]


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_the_parts_of_a_split_bag_follow_their_numbers_though_the_clock_was_set_back(tmp_path, storage):
    messages = stepped(-60.03)
    (tmp_path / "split").mkdir()
    for number in range(12):
        part = write_bag(tmp_path / f"part{number}", messages[8 * number : 8 * number + 8], storage)
        file = next(file for file in part.iterdir() if file.suffix != ".yaml")
        shutil.copy(file, tmp_path / "split" / f"hall_{number}{file.suffix}")
    visuomotor("import", tmp_path / "split", tmp_path / "run", *SMALL)
    assert query(tmp_path / "run", "SELECT action, reward FROM interactions ORDER BY id") == EXPECTED


@pytest.mark.parametrize("speed", [0.6, 1.0, 4.0])
def test_a_simulators_bag_is_cut_by_its_clock(tmp_path, speed):
    times = [100 + tick / 50 for tick in range(201)]
    ticks = [message(seconds, "/clock", "rosgraph_msgs/msg/Clock", header(seconds).stamp) for seconds in times]
    steps, output = imported(tmp_path, retimed(sorted(drive() + ticks), lambda seconds: 5000 + seconds / speed))
    assert steps == EXPECTED and f"ran at {speed:.2f}" in output


def demonstrated(run):
    return [flag for (flag,) in query(run, "SELECT demonstrated FROM interactions ORDER BY id")]


def test_a_persons_drive_is_demonstrated_though_it_has_rewards(tmp_path):
    imported(tmp_path, drive())
    assert demonstrated(tmp_path / "run") == [1] * 8


@pytest.mark.parametrize("evidence", [None, "status", "teleop"])
def test_the_nodes_own_steps_are_demonstrated_only_where_a_person_took_over(tmp_path, evidence):
    messages = drive()
    for step, action in enumerate(ROUTE):
        seconds = 100 + step / 2
        fields = (header(seconds), action, "", velocity(*SPEEDS[action]), np.zeros(3), False, 1.0)
        messages.append(message(seconds + 0.02, "/learner/decision", "visuomotor/msg/Decision", *fields))
        if evidence == "status":
            fields = (header(seconds), "manual" if step >= 5 else "driving", 1, step, 0.0, 1.0, step, [], [], 0.0)
            fields += ("learn", [], "", 0.0)
            messages.append(message(seconds + 0.01, "/learner/status", "visuomotor/msg/Status", *fields))
        elif evidence == "teleop":
            messages.append(command(seconds + 0.01, *SPEEDS[action if step >= 5 else None], topic="/teleop"))
    imported(tmp_path, sorted(messages))
    assert demonstrated(tmp_path / "run") == [0] * 5 + [int(bool(evidence))] * 3


def write_ros1_mcap(path, messages):
    """The records of mcap.dev/spec that a reader needs, with no chunks and no index."""

    def record(opcode, *parts):
        return struct.pack("<BQ", opcode, sum(map(len, parts))) + b"".join(parts)

    def text(value):
        return struct.pack("<I", len(value)) + value.encode()

    records, channels = [record(1, text("ros1"), text(""))], {}
    for nanoseconds, topic, kind, data in messages:
        if topic not in channels:
            number = channels[topic] = struct.pack("<H", len(channels) + 1)
            records.append(record(3, number, text(kind.replace("/msg/", "/")), text("ros1msg"), text("")))
            records.append(record(4, number, number, text(topic), text("ros1"), text("")))
        times = struct.pack("<IQQ", 0, nanoseconds, nanoseconds)
        records.append(record(5, channels[topic], times, bytes(TYPES.cdr_to_ros1(data, kind))))
    magic = b"\x89MCAP0\r\n"
    path.write_bytes(magic + b"".join(records) + record(15, bytes(4)) + record(2, bytes(20)) + magic)


@pytest.mark.parametrize("stamped", [False, True])
def test_a_ros_1_mcap_reads_like_its_ros_2_twin(tmp_path, stamped):
    messages = drive(rewarded=False, stamped=stamped)
    write_ros1_mcap(tmp_path / "old.mcap", messages)
    assert (
        "skipped" not in visuomotor("import", tmp_path / "old.mcap", tmp_path / "old", *SMALL, "--goal-at-end").stdout
    )
    imported(tmp_path, messages, "--goal-at-end")
    stored = "SELECT action, key FROM interactions JOIN frames ON frames.id = frame ORDER BY interactions.id"
    assert query(tmp_path / "old", stored) == query(tmp_path / "run", stored) != []


@pytest.mark.parametrize("topic", ["/image", "/image/compressed"])
def test_video_is_refused_as_video_with_a_converter(tmp_path, topic):
    video, data = "foxglove_msgs/msg/CompressedVideo", np.frombuffer(b"\0\0\0\1\x65" + bytes(99), np.uint8)
    fields = "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format"
    TYPES.register(get_types_from_msg(fields, video))
    streams = {
        "decoder": message(100, topic, "sensor_msgs/msg/CompressedImage", header(100), "h264", data),
        "in_transport:=foxglove": message(100, topic, video, header(100).stamp, "", data, "h264"),
    }
    rest = [each for each in drive([FORWARD, LEFT]) if each.topic != "/image"]
    for number, (converter, frame) in enumerate(streams.items()):
        error = refusal("import", write_bag(tmp_path / f"bag{number}", [frame, *rest]), tmp_path / "run")
        assert f"{topic} is video" in error and converter in error and "image_topics" not in error
