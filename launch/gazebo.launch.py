"""Gazebo, its link to ROS and the learner, in the namespace /sim. When one process ends, all do."""

import json
from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    AppendEnvironmentVariable,
    DeclareLaunchArgument,
    ExecuteProcess,
    IncludeLaunchDescription,
    OpaqueFunction,
    Shutdown,
)
from launch_ros.actions import Node

SHARE = Path(__file__).parent.parent
# A user's own world starts from the room's parameters.
CONFIGS: dict[str, list[str]] = json.loads((SHARE / "worlds" / "configs.json").read_text())


def simulation(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    name, params = given["world"], given.get("params")
    world = SHARE / "worlds" / f"{name}.sdf" if name in CONFIGS else Path(name).expanduser()
    timed = given["sync"] == "timed" or name == "hallway"
    configs = CONFIGS.get(name, ["room"]) + (["timed"] if timed else [])
    files = [str(SHARE / "config" / f"{config}.yaml") for config in configs]
    given.update(namespace="/sim", base_params=":".join(files), run_name=f"gazebo-{world.stem}")
    files += [str(Path(params).expanduser())] if params else []

    programs = ["gazebo_world", "referee"] if timed else ["gazebo_world"]
    if name == "hallway":
        programs.append("watchdog")
        given["cmd_vel"] = "cmd_vel_raw"
    headless = [] if given["gui"] == "true" else ["-s", "--headless-rendering"]
    together = {"output": "screen", "on_exit": Shutdown()}
    return [
        AppendEnvironmentVariable("GZ_SIM_RESOURCE_PATH", str(SHARE / "worlds" / "models")),
        ExecuteProcess(cmd=["gz", "sim", *headless, str(world)], name="gazebo", **together),
        *(Node(package="visuomotor", executable=p, namespace="/sim", parameters=files, **together) for p in programs),
    ]


def generate_launch_description() -> LaunchDescription:
    worlds = "room, obstacles, hallway, or an SDF file."
    steps = "lockstep runs flat out on a paused world. In timed steps Gazebo runs freely."
    return LaunchDescription(
        [
            DeclareLaunchArgument("world", default_value="room", description=worlds),
            DeclareLaunchArgument("gui", default_value="false", choices=["true", "false"], description="Show it."),
            DeclareLaunchArgument("sync", default_value="lockstep", choices=["lockstep", "timed"], description=steps),
            OpaqueFunction(function=simulation),
            IncludeLaunchDescription(str(SHARE / "launch" / "learner.launch.py")),
        ]
    )
