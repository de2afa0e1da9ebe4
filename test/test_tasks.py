"""The papers' tasks, served over topics and as benchmarks."""

import json

import pytest
from nodes import Nodes, configs
from rig import inspect, visuomotor


@pytest.mark.parametrize("task", ["maze", "campus"])
def test_the_simulator_serves_the_task_to_the_learner(ros, tmp_path, task):
    with Nodes(f"/served_{task}", configs(task)) as nodes:
        nodes.start("simulator")
        parameters = {"run_dir": tmp_path, "stop_after.interactions": 20, "features.width": 96}
        assert nodes.start("learner", parameters).wait(120) == 0
    summary = inspect(tmp_path)
    assert summary["interactions"] >= 20 and summary["frames"] >= 8


def test_the_campus_benchmark_learns_and_draws_its_curve(tmp_path):
    small = ["--features", "colour_invariants", "--set", "features.width=64", "--interactions", 6000, "--seeds", 1]
    files = ["--cache", tmp_path / "cache", "--figures", tmp_path]
    summary = json.loads(visuomotor("bench", "campus", "--algorithm", "hybrid", *small, *files, "--json").stdout)
    # Choosing at random is wrong more than half the time.
    assert summary["learning_error"]["mean"] < 0.3
    assert "test images" in (tmp_path / "campus-error.svg").read_text()
