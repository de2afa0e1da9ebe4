"""Parameters, from files and through the services behind `ros2 param`."""

import shutil
import subprocess

import pytest
import yaml
from nodes import CHECKOUT
from rcl_interfaces.msg import ParameterEvent
from rcl_interfaces.srv import DescribeParameters, GetParameters, ListParameters, SetParameters
from rclpy.parameter import Parameter, parameter_dict_from_yaml_file, parameter_value_to_python
from rig import inspect, wait_for


def set_parameter(rig, name, value):
    request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
    return rig.ask(SetParameters, "learner/set_parameters", request).results[0]


def test_a_file_as_ros_users_write_it_is_listed_got_and_described(rig):
    file = rig.folder / "params.yaml"
    sections = ["/**:\n  ros__parameters:\n    step: {settle: 1}", "/**:\n  ros__parameters:\n    seed: 3"]
    sections.append("/**/learner:\n  ros__parameters:\n    episode.max_steps: 7\n")
    file.write_bytes("\n".join(sections).replace("\n", "\r\n").encode())
    rig.nodes.files = [file]
    rig.start_learner()

    names = ["step.settle", "seed", "episode.max_steps"]
    assert set(names) < set(rig.ask(ListParameters, "learner/list_parameters", ListParameters.Request()).result.names)
    settle, seed, steps = rig.ask(GetParameters, "learner/get_parameters", GetParameters.Request(names=names)).values
    assert (settle.double_value, seed.integer_value, steps.integer_value) == (1.0, 3, 7)
    request = DescribeParameters.Request(names=["step.duration"])
    (described,) = rig.ask(DescribeParameters, "learner/describe_parameters", request).descriptors
    assert described.read_only
    assert described.floating_point_range[0].to_value == 60
    assert "seconds" in described.description


def test_a_safe_change_takes_effect_and_others_are_refused_with_the_reason(rig):
    rig.driving()
    assert "restart" in set_parameter(rig, "actions.forward.linear_x", 0.1).reason
    assert "from 0 to 1" in set_parameter(rig, "exploration.epsilon_end", 2).reason
    assert "did you mean" in set_parameter(rig, "episode.max_step", 2).reason
    assert set_parameter(rig, "episode.max_steps", 2).successful
    assert wait_for(lambda: rig.episodes)[0].ending == "max_steps"


def test_a_dump_loads_again_and_only_a_change_is_an_event(rig):
    events = rig.listen(ParameterEvent, "/parameter_events")
    rig.start_learner({"cluster.url": "nats://secret@127.0.0.1:1"})
    names = rig.ask(ListParameters, "learner/list_parameters", ListParameters.Request()).result.names
    values = rig.ask(GetParameters, "learner/get_parameters", GetParameters.Request(names=names)).values
    dumped = dict(zip(names, map(parameter_value_to_python, values), strict=True))
    assert [] in dumped.values() and dumped["cluster.url"] == "(hidden)"
    file = rig.folder / "dump.yaml"
    file.write_text(yaml.dump({"/learner": {"ros__parameters": dumped | {"episode.max_steps": 9}}}))

    request = SetParameters.Request(parameters=list(parameter_dict_from_yaml_file(str(file)).values()))
    assert {result.reason for result in rig.ask(SetParameters, "learner/set_parameters", request).results} == {""}
    [change] = wait_for(lambda: [each for event in events for each in event.changed_parameters])
    assert (change.name, change.value.integer_value) == ("episode.max_steps", 9)
    assert not any("secret" in str(event) for event in events)


@pytest.mark.parametrize("robot", ["turtlebot3_humble", "turtlebot3_jazzy", "turtlebot4", "jetbot", "beside_nav2"])
def test_every_node_of_a_robot_starts_with_a_shipped_file(rig, robot):
    rig.nodes.files = [CHECKOUT / "config" / f"{robot}.yaml"]
    for program in ["watchdog", "referee"]:
        rig.nodes.start(program)
        assert rig.ask(ListParameters, f"{program}/list_parameters", ListParameters.Request()).result.names
    rig.start_learner()
    assert wait_for(rig.state) == "stopped"


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("discont: 0.9", '"discont" does not exist; did you mean "discount"?'),
        ("discount: 1.5", '"discount" is 1.5'),
        ("actions: {forward: {linear_x: 2}}", "limits.linear"),
        ("actions: {forward: {linear_x:0.05}}", "lacks a space after its colon"),
        ("actions: {forward: {linear_x: 0,15}}", "decimal comma"),
        ("seed: 1\nvisuomotor:\n  ros__parameters:\n    discount: 0.5", "`/**/learner:`"),
        ("step: [1,", "params.yaml"),
        ("image_topics: ['not a topic']", '"not a topic"'),
        ("mode: act", "no run here"),
    ],
)
def test_a_bad_parameter_gets_one_line_that_names_it(rig, body, named):
    rig.nodes.files = [rig.folder / "params.yaml"]
    rig.nodes.files[0].write_text(f"/**:\n  ros__parameters:\n    {body}\n")
    assert rig.start_learner().wait(20) == 1
    (line,) = rig.log().splitlines()
    assert named in line
    assert not rig.run.exists()


def test_a_bad_remapping_is_no_panic(rig):
    assert rig.start_learner(remap=["image:="]).wait(20) == 1
    assert "image:=" in rig.log()


@pytest.mark.skipif(not shutil.which("ros2"), reason="the ros2 command is not installed")
def test_the_demo_runs_under_ros2_launch_and_everything_ends_with_the_learner(ros, tmp_path):
    params = tmp_path / "params.yaml"
    params.write_text("/**:\n  ros__parameters:\n    stop_after: {interactions: 30}\n")
    arguments = [f"params:={params}", f"run_dir:={tmp_path / 'run'}", "algorithm:=rlvc"]
    subprocess.run(["ros2", "launch", "visuomotor", "demo.launch.py", *arguments], check=True, timeout=120)
    summary = inspect(tmp_path / "run")
    assert (summary["interactions"], summary["policy"]) == (30, "rlvc")
