#!/usr/bin/env python3
"""The `gym_world` node: a Gymnasium world with pictures and discrete actions, served to the learner in lockstep."""

import contextlib
import importlib
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger
from visuomotor.msg import Decision, Reward

REPEAT_SECONDS = 0.5
ENCODINGS = {(): "mono8", (1,): "mono8", (3,): "rgb8", (4,): "rgba8"}


# For forward, left and right: the first of these buttons that a ViZDoom world has. With none, no button is pressed.
DOOM_BUTTONS = [("MOVE_FORWARD", "ATTACK"), ("TURN_LEFT", "MOVE_LEFT"), ("TURN_RIGHT", "MOVE_RIGHT")]


def every_action(world: Any) -> list[int]:
    return list(range(world.action_space.start, world.action_space.start + world.action_space.n))


def doom_actions(world: Any) -> list[int]:
    buttons = [button.name for button in world.unwrapped.game.get_available_buttons()]
    pressed = [[name for name, down in zip(buttons, row, strict=False) if down] for row in world.unwrapped.button_map]
    choices = ([[name] for name in names] + [[]] for names in DOOM_BUTTONS)
    return [next(pressed.index(choice) for choice in each if choice in pressed) for each in choices]


@dataclass
class Suite:
    module: str = ""
    # The world's action for each of the learner's.
    actions: Callable[[Any], list[int]] = every_action
    arguments: Mapping[str, object] = field(default_factory=dict)
    # It calls an episode terminated whenever time runs out, which would pass for a verdict.
    terminates_on_time: bool = False

    def has_verdict(self, terminated: bool, truncated: bool) -> bool:
        return terminated and not (truncated and self.terminates_on_time)

    @staticmethod
    def of(name: str) -> "Suite":
        return next((suite for start, suite in SUITES.items() if name.startswith(start)), Suite())


# By the start of a world's name.
SUITES = {
    "MiniWorld-": Suite("miniworld", lambda _: [2, 0, 1]),
    "Vizdoom": Suite("vizdoom.gymnasium_wrapper", doom_actions, {"frame_skip": 8}, terminates_on_time=True),
}


class Refusal(Exception):
    """Something that the user must mend."""


def is_picture(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == np.uint8 and value.ndim > 1 and value.shape[2:] in ENCODINGS


def picture_in(observation: object) -> Any:
    """An observation with several parts gives its first picture."""
    parts = observation.values() if isinstance(observation, Mapping) else [observation]
    pixels: Any = next(filter(is_picture, parts), None)
    if pixels is None:
        raise Refusal("the world's observation holds no picture of bytes, height by width by channels")
    return pixels


def image_of(pixels: Any) -> Image:
    height, width = pixels.shape[:2]
    image = Image(height=height, width=width, step=pixels.nbytes // height, encoding=ENCODINGS[pixels.shape[2:]])
    image.data.frombytes(pixels.tobytes())
    return image


def make_world(name: str, module: str, arguments: Mapping[str, object]) -> Any:
    if not name:
        raise Refusal('parameter "world" must name a Gymnasium world')
    if not os.environ.get("DISPLAY"):
        os.environ.setdefault("PYGLET_HEADLESS", "true")
    try:
        gymnasium = importlib.import_module("gymnasium")
        if module:
            importlib.import_module(module)
    except ImportError as error:
        raise Refusal(f"{error}; install it with pip") from error
    try:
        world = gymnasium.make(name, **arguments)
    except (gymnasium.error.Error, TypeError) as error:
        raise Refusal(f'could not make {name!r}; check "world", "module" and "arguments": {error}') from error
    if not isinstance(world.action_space, gymnasium.spaces.Discrete):
        raise Refusal(f"{name!r} has the actions {world.action_space}, but only discrete ones will do")
    return world


class GymWorld(Node):
    def __init__(self) -> None:
        super().__init__("gym_world", automatically_declare_parameters_from_overrides=True)
        given = {name: parameter.value for name, parameter in self.get_parameters_by_prefix("").items()}
        arguments = {name: parameter.value for name, parameter in self.get_parameters_by_prefix("arguments").items()}
        name = str(given.get("world", ""))
        self.suite = Suite.of(name)
        self.world = make_world(
            name, str(given.get("module", self.suite.module)), {**self.suite.arguments, **arguments}
        )
        every = every_action(self.world)
        self.actions = given.get("world_actions") or self.suite.actions(self.world)
        if not isinstance(self.actions, list) or any(action not in every for action in self.actions):
            raise Refusal(f'parameter "world_actions" is {self.actions}, but must list some of {every}')
        # Only the first reset is seeded, or every episode would be the same.
        self.seed = given.get("seed", 0)
        if not isinstance(self.seed, int) or self.seed < 0:
            raise Refusal(f'parameter "seed" is {self.seed!r}, but must be a whole number')

        self.offer: tuple[Image, Reward] | None = None
        self.nanoseconds = 0
        self.images = self.create_publisher(Image, "image", 2)
        self.rewards = self.create_publisher(Reward, "reward", 2)
        self.create_subscription(Decision, "learner/decision", self.step, 10)
        self.create_service(Trigger, "reset", self.reset)
        self.repeat = self.create_timer(REPEAT_SECONDS, self.publish)

    def reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        observation, _info = self.world.reset(seed=self.seed)
        self.seed = None
        self.present(observation, Reward())
        response.success = True
        return response

    def step(self, decision: Decision) -> None:
        if not self.offer or self.offer[0].header.stamp != decision.header.stamp:
            return
        if len(decision.values) != len(self.actions):
            raise Refusal(
                f'the learner has {len(decision.values)} actions, but "world_actions" is {self.actions}; '
                'give one for each of "actions.names"'
            )
        observation, reward, terminated, truncated, _ = self.world.step(self.actions[decision.action])
        terminated = self.suite.has_verdict(terminated, truncated)
        self.present(observation, Reward(reward=float(reward), terminated=bool(terminated), truncated=bool(truncated)))

    def present(self, observation: object, reward: Reward) -> None:
        # The time of day, so that stamps go on rising even when this node is restarted.
        self.nanoseconds = max(self.get_clock().now().nanoseconds, self.nanoseconds + 1)
        image = image_of(picture_in(observation))
        image.header.stamp = reward.header.stamp = Time(nanoseconds=self.nanoseconds).to_msg()
        self.offer = image, reward
        self.publish()
        self.repeat.reset()

    def publish(self) -> None:
        if self.offer:
            self.rewards.publish(self.offer[1])
            self.images.publish(self.offer[0])


def main() -> None:
    rclpy.init()
    try:
        with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
            rclpy.spin(GymWorld())
    except Refusal as refusal:
        sys.exit(f"gym_world: {refusal}")


if __name__ == "__main__":
    main()
