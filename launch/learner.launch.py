"""The learner alone. The other launch files include this one."""

import os

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

ARGUMENTS = {
    "params": ("", "A parameter file."),
    "run_dir": ("", "The run folder. By default the file's, or else a folder under ROS_HOME."),
    "algorithm": ("", "rlvc, vapi or hybrid. By default the file's."),
    "mode": ("", "learn or act. By default the file's."),
    "namespace": ("", "The node's namespace."),
    "cmd_vel": ("cmd_vel", "The topic that takes its commands."),
    "base_params": ("", "For launch files that include this one: files, joined by ':', that `params` overrides."),
    "run_name": ("default", "For launch files that include this one: the default folder's name."),
}


def learner(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    ros_home = os.environ.get("ROS_HOME") or os.path.expanduser("~/.ros")
    default_run = os.path.join(ros_home, "visuomotor", given["run_name"])
    # As arguments, a file that does not exist is an error. launch_ros would skip it with a warning.
    files = [os.path.expanduser(file) for file in [*given["base_params"].split(":"), given["params"]] if file]
    arguments = ["-p", f"run_dir:={default_run}", *(word for file in files for word in ("--params-file", file))]
    chosen = {name: given[name] for name in ("run_dir", "algorithm", "mode") if given[name]}
    return [
        Node(
            package="visuomotor",
            executable="learner",
            namespace=given["namespace"],
            ros_arguments=arguments,
            parameters=[{name: ParameterValue(value, value_type=str) for name, value in chosen.items()}],
            remappings=[("cmd_vel", given["cmd_vel"])],
            output="screen",
            on_exit=Shutdown(),
        )
    ]


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=meaning)
        for name, (default, meaning) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=learner)])
