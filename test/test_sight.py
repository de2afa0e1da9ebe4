"""Cameras that go on sending frames which the robot must not drive by, each beside its healthy form."""

import itertools
import subprocess
import time

import numpy as np
import pytest
from bags import command, header, message, query, raw_frame, write_bag
from rig import Base, inspect, refusal, visuomotor, wait_for
from scenes import HEIGHT, WIDTH, image, noisy, wall, with_chassis
from sensor_msgs.msg import CameraInfo, Image
from visuomotor.msg import Reward

ON_ITS_OWN = {"autostart": True, "features.width": 160}


def panning(seed=0):
    return itertools.cycle([wall(2, 4 * place, seed) for place in range(40)]).__next__


class Camera:
    """Its `frames` can be swapped for faulty ones."""

    def __init__(self, rig, frames):
        self.frames = frames
        rig.repeat(Image, "image", lambda: self.frames(), period=0.08)


def assert_stops_and_stores_nothing(rig, base, concern, cause):
    assert cause in wait_for(lambda: rig.concern(concern), cause) and cause in rig.log()
    wait_for(lambda: base.stays_still(30), "the robot to stay still", patience=5)
    stored = rig.stored()
    assert base.stays_still() and rig.stored() == stored


def frozen(frames):
    picture = frames()
    return lambda: image(picture, stamp=time.time())


def lagging(frames):
    began = time.time()
    return lambda: image(frames(), stamp=time.time() - 3600 - min(4, 0.7 * (time.time() - began)))


def torn(frames):
    def frame():
        pixels = frames().copy()
        pixels[16 * np.random.default_rng().integers(3, 13) :] = 128
        return image(pixels)

    return frame


def cropped(frames):
    return lambda: image(frames()[30:210])


@pytest.mark.parametrize(
    ("fault", "concern", "cause"),
    [
        (frozen, "camera", "repeats the same picture"),
        (lagging, "camera", "further and further behind"),
        (torn, "frames", "it is torn"),
        (cropped, "frames", "320 × 180"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_faulty_camera_stops_the_robot_by_name_and_one_with_a_wrong_clock_does_not(rig, fault, concern, cause):
    base, frames = Base(rig), panning()
    camera = Camera(rig, lambda: image(frames(), stamp=time.time() - 3600))
    rig.start_learner(ON_ITS_OWN)
    base.wait_moving()
    wait_for(lambda: rig.stored() > 8)
    assert not rig.concern(concern)
    camera.frames, stored = fault(frames), rig.stored()
    assert_stops_and_stores_nothing(rig, base, concern, cause)
    # Steps are 0.2 s here, and a lag takes most of a second to show.
    assert rig.stored() <= stored + (5 if fault is lagging else 2)


@pytest.mark.parametrize("frame_ids", [("front", "rear"), ("camera", "camera")], ids=["named apart", "named alike"])
def test_two_cameras_on_one_topic_stop_the_robot_and_an_idle_second_publisher_does_not(rig, frame_ids):
    base, front, rear = Base(rig), panning(1), panning(2)
    Camera(rig, lambda: image(front(), frame_ids[0]))
    second = rig.repeat(Image, "image", lambda: image(rear(), frame_ids[1]), period=0.13)
    second.cancel()
    rig.start_learner(ON_ITS_OWN)
    base.wait_moving()
    wait_for(lambda: rig.stored() > 8)
    second.reset()
    assert_stops_and_stores_nothing(rig, base, "camera", "two cameras")


def test_frames_over_a_second_apart_stop_the_robot_for_good(rig):
    base, frames = Base(rig), panning()
    rig.repeat(Image, "image", lambda: image(frames()), period=1.15)
    rig.start_learner(ON_ITS_OWN)
    assert "over a second apart" in wait_for(lambda: rig.concern("stop"))
    assert base.stays_still(40) and rig.state() == "stopped"


def teach(folder, seen, blank_at=None, **options):
    """Three drives at a wall, from 2 m to 1.2 m."""
    bags = []
    for drive in range(3):
        messages = []
        for tick in range(17):
            seconds, pixels = 100 * (drive + 1) + tick / 4, seen(wall(2 - tick / 20, 15 * (drive - 1)))
            messages.append(raw_frame(seconds, noisy(0 * pixels + 90 if tick == blank_at else pixels)))
            messages.append(command(seconds, 0.2 * (tick < 16), 0))
        bags.append(write_bag(folder / f"bag{drive}", messages))
    visuomotor("import", *bags, folder / "run", "--goal-at-end")
    visuomotor("train", folder / "run", *itertools.chain(*((f"--{name}", value) for name, value in options.items())))
    visuomotor("export", folder / "run", folder / "export")
    return folder / "export"


def deploy(rig, export, seen):
    """Returns how its episode ended, and how far from the wall."""
    base, metres = Base(rig), [2.0]

    def frame():
        metres[0] -= 0.1 * base.messages[-1].linear.x if base.messages else 0
        return image(noisy(seen(wall(metres[0]))))

    rig.repeat(Image, "image", frame, period=0.1)
    rig.nodes.start("learner", {"run_dir": export, "mode": "act", "autostart": True})
    wait_for(lambda: rig.episodes or metres[0] < 0.8, "the episode to end")
    return rig.episodes and rig.episodes[0].ending, metres[0]


@pytest.mark.parametrize("seen", [np.copy, with_chassis], ids=["clear", "chassis"])
def test_it_arrives_at_the_goal_whatever_stays_put_in_the_picture_and_whoever_publishes_rewards(rig, seen):
    rig.node.create_publisher(Reward, "reward", 1)
    assert deploy(rig, teach(rig.folder, seen), seen) == ("arrived", pytest.approx(1.15, abs=0.17))


def test_its_own_chassis_does_not_make_another_place_familiar(rig):
    export = teach(rig.folder, with_chassis)
    assert deploy(rig, export, lambda _: with_chassis(wall(2, seed=5) // 3)) == ("lost", 2.0)


@pytest.mark.parametrize("algorithm", ["hybrid", "rlvc"])
def test_one_blank_frame_while_learning_does_not_let_it_drive_on_with_its_lens_covered(rig, algorithm):
    export = teach(rig.folder, np.copy, blank_at=6, algorithm=algorithm)
    ending, metres = deploy(rig, export, lambda pixels: 0 * pixels + 10)
    assert ending == "lost" and metres > 1.6
    assert "check the lens" in wait_for(lambda: rig.concern("familiarity"))


def test_an_export_refuses_a_camera_of_another_shape(rig):
    base, export = Base(rig), teach(rig.folder, np.copy)
    Camera(rig, cropped(panning()))
    rig.nodes.start("learner", {"run_dir": export, "mode": "act", "autostart": True})
    assert "320 × 180" in wait_for(lambda: rig.concern("frames"))
    assert not rig.episodes and not any(map(base.moves, base.messages))


def test_a_crop_at_the_same_size_shows_in_camera_info(rig):
    base, frames, focal = Base(rig), panning(), [265.0]
    rig.repeat(CameraInfo, "camera_info", lambda: CameraInfo(width=WIDTH, height=HEIGHT, k=[focal[0], *[0.0] * 8]))
    Camera(rig, lambda: image(frames()))
    learner = rig.start_learner(ON_ITS_OWN)
    base.wait_moving()
    wait_for(lambda: rig.query("SELECT * FROM cameras WHERE focal_length NOT NULL"))
    rig.nodes.stop(learner)
    focal[0] *= 1.7
    rig.start_learner(ON_ITS_OWN)
    assert_stops_and_stores_nothing(rig, base, "frames", "field of view of 39°")


def test_the_referee_is_not_fooled_by_the_chassis_in_its_goal_photos(rig):
    metres, rewards = [2.5], rig.listen(Reward, "reward")
    Camera(rig, lambda: image(noisy(with_chassis(wall(metres[0])))))
    metres[0] = 1.0
    words = ["camera_check", "--ros-args", "-r", f"__ns:={rig.nodes.namespace}"]
    subprocess.run(words, capture_output=True, cwd=rig.folder, check=True)
    metres[0] = 2.5
    rig.nodes.start("referee", {"goal_camera": "image", "goal_photos": list(rig.folder.glob("*.png"))})
    wait_for(lambda: rig.node.count_subscribers("image") and rig.node.count_publishers("reward"))
    time.sleep(2)
    assert not rewards
    metres[0] = 1.0
    assert wait_for(lambda: rewards)[0].reward == 100


def recorded(folder, frame):
    frames = panning()
    messages = [(frame(100 + tick / 10, tick, frames()), command(100 + tick / 10, 0.2, 0)) for tick in range(61)]
    return write_bag(folder / "bag", itertools.chain(*messages)), folder / "run", "--goal-at-end"


@pytest.mark.parametrize("bits", [10, 12, 16])
def test_a_sensor_that_fills_only_the_low_bits_of_mono16_is_seen_in_full(tmp_path, bits):
    def frame(seconds, _, pixels):
        data = (pixels.astype("<u2") << bits - 8).view(np.uint8).ravel()
        return message(seconds, "/image", "sensor_msgs/msg/Image", header(0), HEIGHT, WIDTH, "mono16", 0, 640, data)

    visuomotor("import", *recorded(tmp_path, frame))
    assert query(tmp_path / "run", "SELECT min(length(descriptors)) / 128 > 50 FROM frames") == [(1,)]


@pytest.mark.parametrize(("fault", "cause"), [("frozen", "same picture"), ("torn", "torn"), ("late", "behind")])
def test_a_bags_faulty_frames_are_left_out_and_named(tmp_path, fault, cause):
    def frame(seconds, tick, pixels):
        if tick > 30 and fault != "late":
            pixels = wall(2) if fault == "frozen" else np.vstack([pixels[:96], np.full((144, WIDTH), 128, np.uint8)])
        lag = 0.08 * max(0, tick - 30) * (fault == "late")
        return raw_frame(seconds - lag, pixels)._replace(nanoseconds=round(seconds * 1e9))

    assert cause in visuomotor("import", *recorded(tmp_path, frame)).stdout
    assert 6 <= inspect(tmp_path / "run")["interactions"] <= 8


def test_a_bag_from_a_camera_of_another_shape_adds_nothing(tmp_path):
    teach(tmp_path, np.copy)
    before = inspect(tmp_path / "run")["interactions"]
    assert "320 × 180" in refusal("import", *recorded(tmp_path, lambda at, _, pixels: raw_frame(at, pixels[30:210])))
    assert inspect(tmp_path / "run")["interactions"] == before
