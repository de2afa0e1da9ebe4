"""The watchdog alone, to run on the robot while the learner runs elsewhere."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("params", description="The same parameter file as the learner's."),
            DeclareLaunchArgument("namespace", default_value="", description="The same namespace as the learner's."),
            DeclareLaunchArgument("cmd_vel", default_value="cmd_vel", description="The base's topic."),
            Node(
                package="visuomotor",
                executable="watchdog",
                namespace=LaunchConfiguration("namespace"),
                ros_arguments=["--params-file", LaunchConfiguration("params")],
                remappings=[("cmd_vel", LaunchConfiguration("cmd_vel"))],
                output="screen",
                respawn=True,
                respawn_delay=1.0,
            ),
        ]
    )
