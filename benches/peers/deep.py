"""One seed of Stable-Baselines3's PPO or DQN, or of a random driver, for benches/gym.py. Jobs and results are JSON."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
from stable_baselines3 import DQN, PPO

sys.path.append(str(Path(__file__).resolve().parents[2] / "python"))
from gym_world import Suite, make_world, picture_in

# The networks see each frame shrunk to this height and width, which is about their usual size.
SHAPE = (60, 80)
# The library's defaults are for millions of steps, and would hardly begin to learn within these budgets.
PPO_SETTINGS: dict[str, Any] = {"n_steps": 250, "batch_size": 50, "n_epochs": 4, "ent_coef": 0.01}
DQN_SETTINGS: dict[str, Any] = {"learning_starts": 500, "target_update_interval": 500, "learning_rate": 2.5e-4}
DISCOUNT = 0.95


class AsServed(gymnasium.Wrapper):
    """The world with the actions, pictures and endings that gym_world gives the learner."""

    def __init__(self, task: str, arguments: dict[str, object]) -> None:
        self.suite = Suite.of(task)
        super().__init__(make_world(task, self.suite.module, {**self.suite.arguments, **arguments}))
        self.actions = self.suite.actions(self.env)
        self.action_space = gymnasium.spaces.Discrete(len(self.actions))
        self.observation_space = gymnasium.spaces.Box(0, 255, (3, *SHAPE), np.uint8)

    def shrunk(self, observation: object) -> np.ndarray:
        pixels = torch.tensor(np.atleast_3d(picture_in(observation)).copy()).permute(2, 0, 1)[:3].expand(3, -1, -1)
        return torch.nn.functional.adaptive_avg_pool2d(pixels.float(), SHAPE).byte().numpy()

    def reset(self, **options: Any) -> tuple[np.ndarray, dict]:
        return self.shrunk(self.env.reset(**options)[0]), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict]:
        observation, reward, terminated, truncated, _ = self.env.step(self.actions[int(action)])
        terminated = self.suite.has_verdict(terminated, truncated)
        return self.shrunk(observation), float(reward), terminated, truncated, {}


def action_of(model: Any, greedy: bool, picture: np.ndarray) -> int:
    return model.predict(picture, deterministic=greedy)[0]


def returns_of(choose: Callable[[np.ndarray], int], world: AsServed, job: dict) -> list[float]:
    returns = []
    for episode in range(job["tests"]):
        (picture, _), total, over = world.reset(seed=None if episode else job["test_seed"]), 0.0, False
        while not over:
            picture, reward, terminated, truncated, _ = world.step(choose(picture))
            total, over = total + reward, terminated or truncated
        returns.append(total)
    return returns


def run(job: dict) -> list[dict]:
    world = AsServed(job["task"], job["arguments"])
    if job["driver"] == "random":
        world.action_space.seed(job["seed"])
        return [
            {
                "interactions": 0,
                "returns": returns_of(lambda _: world.action_space.sample(), world, job),
                "cpu_seconds": 0,
            }
        ]
    # The networks need returns near 1.
    scaled = gymnasium.wrappers.NormalizeReward(world, DISCOUNT)
    first, last = job["stages"][0], job["stages"][-1]
    common = {"policy": "CnnPolicy", "env": scaled, "gamma": DISCOUNT, "seed": job["seed"], "device": "cpu"}
    # DQN's random steps have dwindled by the first test.
    model = (
        PPO(**common, **PPO_SETTINGS)
        if job["driver"] == "ppo"
        else DQN(**common, **DQN_SETTINGS, buffer_size=last, exploration_fraction=0.8, exploration_final_eps=0.1)
    )
    results, seconds = [], 0.0
    for stage in job["stages"]:
        began = time.process_time()
        if stage > first:
            model.exploration_schedule = lambda _: 0.1
        model.learn(stage - model.num_timesteps, reset_num_timesteps=False)
        seconds += time.process_time() - began
        # A greedy network often sticks at a wall, so it also drives as it does while learning, and the better counts.
        tests = [returns_of(partial(action_of, model, greedy), world, job) for greedy in (True, False)]
        results.append({"interactions": stage, "returns": max(tests, key=statistics.mean), "cpu_seconds": seconds})
        model.set_env(scaled)
        world.reset(seed=job["seed"] + stage)
    return results


if __name__ == "__main__":
    # PyTorch's GPU compiler brings its own LLVM, which crashes beside that of Mesa's renderer.
    sys.modules["triton"] = None  # type: ignore[assignment]
    torch.set_num_threads(1)
    print(json.dumps(run(json.loads(sys.argv[1]))))
