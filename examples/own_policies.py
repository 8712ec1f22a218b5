"""A stack policy and an agent, for `dentpick trials --policy`. From this folder:

dentpick trials --scenario twins --policy own_policies:planner --out out/planner
dentpick trials --scenario twins --policy own_policies:scripted --policy-kind control --out out/scripted
"""

import math

import numpy as np

import dentpick
from dentpick.envs.state import PART, TOOL
from dentpick.envs.task_code import TaskCode

CHOICES = TaskCode(dentpick.Cell()).choices


def planner(scan, task, cell):
    """A stack policy: the pick loop carries its plan out, and recovers."""
    return dentpick.plan(scan, task, cell)


def scripted(observation, info):
    """An agent of Control-v0, from state: it finds the named twin, lines up over it, drops down and grips."""
    task = {name: values[i] for (name, values), i in zip(CHOICES.items(), observation["task"], strict=True)}
    wanted = [1, task["defect"] == "dent", task["defect"] == "scratch"]
    flags = [PART[name].start for name in ("present", "dented", "scratched")]
    part, tool = (
        next(row for row in observation["parts"] if (row[flags] == wanted).all()),
        observation["tool"],
    )
    if tool[TOOL["contact"]].item():
        return [0, 0, 0.5, 0, -1]
    x, y, z = part[PART["offset"]]
    heading = np.angle(complex(*part[PART["x_axis"]][:2]) / complex(*tool[TOOL["closing"]]))
    turn = math.remainder(heading + math.pi / 2, math.pi)  # so as to close across the part's x axis
    off_line = np.hypot(x, y) + 0.03 * abs(turn)
    z += min(4 * off_line, 0.08)
    return [7 * x, 7 * y, 7 * z, turn, -1 if off_line + abs(z) < 0.003 else 1]
