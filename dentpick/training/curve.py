"""How well a policy does as training goes on."""

import csv
import io
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from dentpick.cell.extras import needing
from dentpick.training.scenes import VALIDATED

with needing("learn"):
    from matplotlib.figure import Figure


class Point(NamedTuple):
    steps: int
    success_rate: float
    harm_rate: float
    mean_return: float
    mean_length: float


def validate(model: Any, env: gymnasium.Env, seed: int, episodes: int) -> Point:
    """Without exploration, and always on the same scenes, which training never meets."""
    outcomes = []
    for index in range(episodes):
        observation, info = env.reset(seed=seed, options={"trial": VALIDATED + index})
        total, is_over = 0.0, False
        while not is_over:
            observation, reward, *ends, info = env.step(model.predict(observation, deterministic=True)[0])
            total, is_over = total + float(reward), any(ends)
        outcomes.append((info["is_success"], bool(info["harm"]), total, info["step"]))
    return Point(model.num_timesteps, *np.mean(outcomes, axis=0).round(4).tolist())


def curve_files(points: list[Point], title: str) -> dict[str, bytes]:
    table, picture = io.StringIO(), io.BytesIO()
    csv.writer(table, lineterminator="\n").writerows([Point._fields, *points])
    steps, successes, harms, returns, _ = np.transpose(points)
    figure = Figure(figsize=(7, 5), layout="constrained")
    rates, rewards = figure.subplots(2, sharex=True, height_ratios=(2, 1))
    rates.plot(steps, 100 * successes, "o-", label="success")
    rates.plot(steps, 100 * harms, "s-", label="wrong part, collision or drop")
    rates.set(title=title, ylabel="% of validation episodes", ylim=(-3, 103))
    rates.legend()
    rewards.plot(steps, returns, "o-", color="0.3")
    rewards.set(xlabel="simulated steps of practice", ylabel="mean return")
    for axes in rates, rewards:
        axes.grid(alpha=0.3)
    figure.savefig(picture, format="png", dpi=110)
    return {"curve.csv": table.getvalue().encode(), "curve.png": picture.getvalue()}
