"""The learner and the built-in simulator, in the namespace /sim, where no real robot listens."""

from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction, Shutdown
from launch_ros.actions import Node

SHARE = Path(__file__).parent.parent


def simulator(context: LaunchContext) -> list[Action]:
    task, params = (context.launch_configurations.get(name, "") for name in ("task", "params"))
    config = str(SHARE / "config" / f"{task}.yaml")
    context.launch_configurations.update(namespace="/sim", base_params=config, run_name=task)
    files = [config, str(Path(params).expanduser())] if params else [config]
    node = Node(
        package="visuomotor",
        executable="simulator",
        namespace="/sim",
        parameters=files,
        output="screen",
        on_exit=Shutdown(),
    )
    return [node]


def generate_launch_description() -> LaunchDescription:
    tasks = ["room", "maze", "campus"]
    return LaunchDescription(
        [
            DeclareLaunchArgument("task", default_value="room", choices=tasks, description="The task to learn."),
            OpaqueFunction(function=simulator),
            IncludeLaunchDescription(str(SHARE / "launch" / "learner.launch.py")),
        ]
    )
