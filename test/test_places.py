"""Named places, through the node's services and its action, and through the commands."""

import contextlib
import json
import os
import pty
import re
import shutil
import subprocess
import sys
import time

import bags
import pytest
import room
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import Twist
from nodes import CHECKOUT
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from rig import Base, Rig, inspect, refusal, visuomotor, wait_for
from std_msgs.msg import Bool
from test_tubs import png
from visualization_msgs.msg import MarkerArray
from visuomotor.action import GoTo
from visuomotor.msg import Episode, Status
from visuomotor.srv import NamePlace

ODD = "<b>Küche</b> '; DROP TABLE places; 台所"
SPOTS = {"dock": (1.0, 1.0), "kitchen": (2.6, 1.0), ODD: (2.6, 2.4)}
LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def name(rig, text):
    return rig.ask(NamePlace, "learner/name_place", NamePlace.Request(name=text))


def change(rig, parameter, value):
    request = SetParameters.Request(parameters=[Parameter(parameter, value=value).to_parameter_msg()])
    return rig.ask(SetParameters, "learner/set_parameters", request).results[0]


class Errands:
    def __init__(self, rig):
        self.client, self.feedback = ActionClient(rig.node, GoTo, "learner/go_to"), []
        wait_for(self.client.server_is_ready)

    def send(self, place):
        sent = self.client.send_goal_async(
            GoTo.Goal(place=place), lambda message: self.feedback.append(message.feedback)
        )
        wait_for(sent.done)
        return sent.result()

    @staticmethod
    def result(goal):
        asked = goal.get_result_async()
        wait_for(asked.done, "the result", patience=60)
        return asked.result().status, asked.result().result.ending


@pytest.fixture(scope="module")
def toured(ros, tmp_path_factory):
    """A run with one tour, out and back, after which the same node has run an errand."""
    rig = Rig(tmp_path_factory.mktemp("tour"), "/tour")
    try:
        robot = room.Robot(rig)
        rig.start_learner(room.PARAMETERS)
        teleop, errands = rig.publisher(Twist, "teleop"), Errands(rig)
        assert not errands.send("dock").accepted and not name(rig, " ").success
        assert wait_for(lambda: name(rig, "dock").success)
        assert "teleop" in rig.call("learner/demonstrate").message
        for place in ["kitchen", ODD]:
            robot.drive_to(teleop, SPOTS[place])
            assert name(rig, place).success
        before = robot.pose
        assert errands.result(errands.send("dock")) == (GoalStatus.STATUS_ABORTED, "no_way") and robot.pose == before
        rig.call("learner/demonstrate")
        for place in ["kitchen", "dock"]:
            robot.drive_to(teleop, SPOTS[place])
        assert errands.result(errands.send("kitchen")) == (GoalStatus.STATUS_SUCCEEDED, "arrived")
        assert robot.distance_to(SPOTS["kitchen"]) < 0.4
    finally:
        rig.close()
    visuomotor("train", rig.run)
    return rig.run


@pytest.fixture
def robot(rig, toured):
    shutil.copytree(toured, rig.run)
    return room.Robot(rig)


def act(rig, **more):
    rig.start_learner(room.PARAMETERS | {"mode": "act"} | more)
    return Errands(rig)


def test_an_export_holds_the_places_and_a_goal_is_pre_empted_cancelled_or_rejected_with_the_names(rig, robot):
    visuomotor("export", rig.run, rig.folder / "export")
    base, errands = Base(rig), act(rig, run_dir=rig.folder / "export")
    assert not errands.send("attic").accepted
    wait_for(lambda: '"dock", "kitchen"' in rig.log())
    first = errands.send(ODD)
    wait_for(lambda: robot.pose[0] > 1.3)
    second = errands.send("kitchen")
    assert errands.result(first) == (GoalStatus.STATUS_ABORTED, "stopped")
    assert errands.result(second) == (GoalStatus.STATUS_SUCCEEDED, "arrived")
    assert (
        0
        < errands.feedback[-1].seconds_left
        < max(each.seconds_left for each in errands.feedback if each.seconds_left > 0)
    )

    third = errands.send("dock")
    base.wait_moving()
    third.cancel_goal_async()
    assert errands.result(third) == (GoalStatus.STATUS_CANCELED, "stopped") and base.stays_still()
    wait_for(lambda: third.status == GoalStatus.STATUS_CANCELED)
    assert "export" in change(rig, "mode", "learn").reason and "act mode" in name(rig, "hall").message

    rig.publisher(Bool, "estop").publish(Bool(data=True))
    wait_for(lambda: rig.concern("emergency stop"))
    assert not errands.send("dock").accepted


def test_it_waits_for_a_passer_by_and_gives_up_on_what_stays_even_beside_the_referee(rig, robot):
    rig.nodes.start("referee")
    wait_for(lambda: rig.node.count_subscribers("blocked"))
    errands = act(rig, **{"episode.blocked_patience": 3})
    goal = errands.send("kitchen")
    wait_for(lambda: robot.pose[0] > 1.3)
    robot.is_blocked = True
    time.sleep(1.5)
    robot.is_blocked = False
    assert errands.result(goal)[1] == "arrived" and robot.distance_to(SPOTS["kitchen"]) < 0.4
    goal = errands.send("dock")
    wait_for(lambda: robot.pose[0] < 2.2)
    robot.is_blocked = True
    assert errands.result(goal) == (GoalStatus.STATUS_ABORTED, "blocked")
    assert wait_for(lambda: rig.concern("way")).startswith('the way to "dock" is blocked')


def test_the_place_and_the_mode_change_live_and_a_late_subscriber_sees_everything(rig, robot):
    act(rig)
    wait_for(lambda: rig.statuses)
    assert '"kitchen"' in change(rig, "place", "attic").reason
    assert change(rig, "place", "kitchen").successful and change(rig, "mode", "learn").successful
    stored = wait_for(lambda: rig.statuses[-1].mode == "learn" and rig.statuses[-1].interactions)
    drawn = rig.listen(MarkerArray, "learner/markers")
    assert "kitchen" in rig.call("learner/start").message
    assert wait_for(lambda: rig.episodes, patience=60)[0].ending == "arrived" and rig.stored() > stored
    assert {"routes", "places", "belief", "way"} <= {marker.ns for array in drawn for marker in array.markers}

    assert name(rig, "dock").message.endswith("no longer where it was") and change(rig, "mode", "act").successful
    assert Errands.result(Errands(rig).send("dock"))[1] == "arrived" and robot.distance_to(SPOTS["kitchen"]) < 0.5
    late = [rig.listen(kind, f"learner/{topic}", LATCHED) for kind, topic in [(Episode, "episode"), (Status, "status")]]
    markers = rig.listen(MarkerArray, "learner/markers", LATCHED)
    wait_for(lambda: all(late) and markers)
    assert {marker.text for marker in markers[0].markers if marker.text} == set(SPOTS)

    def diagnosed_mode():
        lines = [line for array in rig.diagnostics for line in array.status if line.name.endswith("learner: status")]
        return lines and {figure.key: figure.value for figure in lines[-1].values}["mode"]

    wait_for(lambda: diagnosed_mode() == "act", "the next diagnostics")


def test_the_console_names_a_place_and_goes_to_one_within_80_columns(rig, robot):
    (keyboard, terminal), screen = pty.openpty(), bytearray()
    os.set_blocking(keyboard, False)

    def shows(text):
        with contextlib.suppress(BlockingIOError):
            screen.extend(os.read(keyboard, 65536))
        return text.encode() in screen

    rig.start_learner(room.PARAMETERS)
    command = ["console", "--ros-args", "-r", f"__ns:={rig.nodes.namespace}"]
    rig.nodes.processes.append(subprocess.Popen(command, stdin=terminal, stdout=terminal))
    wait_for(lambda: shows("3 right") and shows("stopped") and rig.statuses)
    assert max(len(line) for line in re.sub(r"\x1b\[\d*\w", "", screen.decode()).splitlines()) <= 80
    os.write(keyboard, "pSpeisekammer süd\r".encode())
    wait_for(lambda: shows("") and "Speisekammer süd" in rig.statuses[-1].places)
    os.write(keyboard, b"gkitchen\r")
    wait_for(lambda: shows("arrived"), patience=60)
    assert robot.distance_to(SPOTS["kitchen"]) < 0.4


def test_the_patrol_in_the_docs_runs_and_one_that_is_killed_leaves_the_robot_standing_at_its_place(rig, robot):
    [patrol] = re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs" / "places.md").read_text(), re.DOTALL)
    assert sum(map(bool, patrol.splitlines())) <= 10
    base, _ = Base(rig), act(rig)
    command = [sys.executable, "-u", "-c", patrol, "--ros-args", "-r", f"__ns:={rig.nodes.namespace}"]
    printed = subprocess.run(command, capture_output=True, text=True, timeout=90)
    assert printed.stdout == "kitchen arrived\ndock arrived\n", printed.stderr
    client = rig.nodes.run(*command)
    wait_for(lambda: robot.pose[0] > 1.5)
    client.kill()
    wait_for(lambda: len(rig.episodes) == 3)
    assert base.stays_still() and robot.distance_to(SPOTS["kitchen"]) < 0.4


def test_places_are_listed_renamed_forgotten_and_reported_as_text(toured, tmp_path):
    run = shutil.copytree(toured, tmp_path / "run")
    assert [place["name"] for place in json.loads(visuomotor("places", run, "--json").stdout)] == list(SPOTS)
    visuomotor("report", run)
    page = (run / "report.html").read_text()
    assert "<b>Küche" not in page and page.count("&lt;b&gt;Küche&lt;/b&gt;") >= 3 and page.count("<image ") == 3
    assert "already" in refusal("places", run, "--rename", "dock", "kitchen")
    assert '"dock", "kitchen"' in refusal("places", run, "--forget", "attic")
    visuomotor("places", run, "--rename", "dock", "-1st floor")
    assert visuomotor("places", run, "--forget", ODD.replace("ü", "u\u0308")).stdout == "-1st floor\nkitchen\n"
    assert not inspect(run)["policy_is_stale"]
    assert 'forgot the place "kitchen"' in visuomotor("drop", run, 1).stdout


def test_a_bag_names_its_end_even_once_it_is_imported_and_act_heads_for_it(tmp_path):
    views = [room.view(1 + 0.1 * step, 1.5, 0.0) for step in range(16)]
    messages = []
    for step, pixels in enumerate(views, 1):
        messages += [bags.raw_frame(step / 2, pixels), bags.command(step / 2, 0.2 * (step < 16), 0.0)]
    bag, run = bags.write_bag(tmp_path / "bag", messages), tmp_path / "run"
    visuomotor("import", bag, run, "--goal-at-end", "--place", "window")
    assert "already imported" in visuomotor("import", bag, run, "--goal-at-end", "--place", "sill").stdout
    assert inspect(run)["places"] == ["window", "sill"]
    visuomotor("train", run)
    pictures = [tmp_path / f"{step}.png" for step in range(16)]
    for file, pixels in zip(pictures, views, strict=True):
        file.write_bytes(png(pixels))
    for place in ["window", "sill"]:
        rows = visuomotor("act", run, *pictures, "--sequence", "--commands", "--place", place).stdout.splitlines()[1:]
        speeds = [float(row.split(",")[-2]) for row in rows]
        assert speeds[:13] == [0.2] * 13 and speeds[-1] == 0
    assert '"window"' in refusal("act", run, pictures[0], "--place", "door")
