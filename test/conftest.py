import itertools
import os

import pytest

numbers = itertools.count()


@pytest.fixture(scope="session")
def ros():
    import rclpy

    # These tests send velocities, so they must not reach a real robot.
    assert os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST", "run the tests with ./dev test"
    rclpy.init()
    yield
    rclpy.shutdown()


@pytest.fixture
def rig(ros, tmp_path):
    from rig import Rig

    rig = Rig(tmp_path, f"/test{next(numbers)}")
    yield rig
    rig.close()
    assert "panicked" not in rig.log()
