"""Writes bags with the `rosbags` package, so that imports are checked against a writer that is not ours."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from nodes import CHECKOUT
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

TYPES = get_typestore(Stores.ROS2_JAZZY)
for definition in (CHECKOUT / "msg").glob("*.msg"):
    TYPES.register(get_types_from_msg(definition.read_text(), f"visuomotor/msg/{definition.stem}"))


class Message(NamedTuple):
    nanoseconds: int
    topic: str
    kind: str
    data: bytes


def write_bag(path: Path, messages: Iterable[Message], storage: str = "mcap", compression: str = "none") -> Path:
    writer = Writer(path, version=9, storage_plugin=StoragePlugin[storage.upper()])
    writer.set_compression(CompressionMode[compression.upper()], CompressionFormat.ZSTD)
    with writer:
        connections = {}
        for nanoseconds, topic, kind, data in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=TYPES)
            writer.write(connections[topic], nanoseconds, data)
    return path


def make(kind: str, *fields: Any) -> Any:
    return TYPES.types[kind](*fields)


def message(seconds: float, topic: str, kind: str, *fields: Any) -> Message:
    return Message(round(seconds * 1e9), topic, kind, bytes(TYPES.serialize_cdr(make(kind, *fields), kind)))


def header(seconds: float) -> Any:
    return make("std_msgs/msg/Header", make("builtin_interfaces/msg/Time", *divmod(round(seconds * 1e9), 10**9)), "")


def raw_frame(seconds: float, pixels: np.ndarray, topic: str = "/image") -> Message:
    """Grey or RGB."""
    encoding = "mono8" if pixels.ndim == 2 else "rgb8"
    fields = (header(seconds), *pixels.shape[:2], encoding, 0, pixels[0].size, pixels.ravel())
    return message(seconds, topic, "sensor_msgs/msg/Image", *fields)


def velocity(forward: float, turn: float) -> Any:
    axes = [make("geometry_msgs/msg/Vector3", *axes) for axes in [(forward, 0.0, 0.0), (0.0, 0.0, turn)]]
    return make("geometry_msgs/msg/Twist", *axes)


def command(seconds: float, forward: float, turn: float, stamped: bool = False, topic: str = "/cmd_vel") -> Message:
    twist = velocity(forward, turn)
    if stamped:
        return message(seconds, topic, "geometry_msgs/msg/TwistStamped", header(seconds), twist)
    return message(seconds, topic, "geometry_msgs/msg/Twist", twist.linear, twist.angular)


def reward(seconds: float, value: float, terminated: bool = False, truncated: bool = False) -> Message:
    return message(seconds, "/reward", "visuomotor/msg/Reward", header(seconds), value, terminated, truncated)


def query(run: Path, sql: str) -> list[Any]:
    with closing(sqlite3.connect(run / "run.sqlite")) as database:
        return database.execute(sql).fetchall()


def stored_steps(run: Path) -> list[tuple[int, int, float, bytes, bytes | None]]:
    """Each interaction's episode, action and reward, and the digests of its two frames."""
    key = "(SELECT key FROM frames WHERE id = {})".format
    columns = f"episode, action, round(reward, 6), {key('frame')}, {key('next_frame')}"
    return query(run, f"SELECT {columns} FROM interactions ORDER BY id")
