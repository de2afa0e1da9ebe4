"""A real robot: the learner behind a watchdog, with the referee while it learns. Nothing moves until ~/start."""

import re
from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction, Shutdown
from launch_ros.actions import Node

SHARE = Path(__file__).parent.parent


def acts(mode: str | None, params: str | None) -> bool:
    if mode or not params:
        return (mode or "").lower() == "act"
    return bool(re.search(r"""(?im)^[^#\n]*\bmode: *["']?act\b""", Path(params).expanduser().read_text()))


def companions(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    namespace, params, base = given.get("namespace", ""), given.get("params"), given.get("cmd_vel", "cmd_vel")
    given.update(run_name="robot", cmd_vel=base if given["watchdog"] == "none" else "cmd_vel_raw")
    # With no rewards published, an acting robot recognises the goal by itself.
    refereed = given["referee"] == "true" or (given["referee"] == "auto" and not acts(given.get("mode"), params))
    wanted = {"referee": refereed, "watchdog": given["watchdog"] == "here"}
    return [
        Node(
            package="visuomotor",
            executable=program,
            namespace=namespace,
            parameters=[str(Path(params).expanduser())] if params else [],
            remappings=[("cmd_vel", base)],
            output="screen",
            on_exit=Shutdown(),
        )
        for program, starts in wanted.items()
        if starts
    ]


def generate_launch_description() -> LaunchDescription:
    watchdog = "Where the watchdog runs. `remote` is on the robot, from watchdog.launch.py."
    referee = "Whether to start the referee. `auto` does, except in act mode."
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "watchdog", default_value="here", choices=["here", "remote", "none"], description=watchdog
            ),
            DeclareLaunchArgument(
                "referee", default_value="auto", choices=["auto", "true", "false"], description=referee
            ),
            OpaqueFunction(function=companions),
            IncludeLaunchDescription(str(SHARE / "launch" / "learner.launch.py")),
        ]
    )
