"""The stack as an agent of Control-v0. It knows one scan, the instruction and the robot's own state."""

import math

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.kinematics import kinematics_of
from dentpick.cell.scan import Scan
from dentpick.cell.transforms import Z
from dentpick.envs.goal import RISE
from dentpick.envs.state import TOOL
from dentpick.policies.grasps import DEFECT_GAPS, Grasp, opening_for
from dentpick.policies.language import parse
from dentpick.policies.planning import geometric_policy
from dentpick.policies.routes import CARRY_GAP
from dentpick.sim.steering import axis_limits

GAIN = 6.0  # speed for each metre still to go
BRAKING = 0.6  # of the cell's acceleration
UPRIGHT, AS_GOOD = 0.995, 0.02  # cosine of a grasp's tilt; difference between scores
ALIGNED, FUNNEL_SLOPE = 0.004, 2.5  # the tool stays this much higher for each metre that it is off line
ARRIVED, FINGER_REACH = 0.005, 0.03
SET_DOWN = 0.002


class Demonstrator:
    """Steers to the planned grasp from wherever the tool is, so it also shows how to recover from noise."""

    def __init__(self, scan: Scan, instruction: str, cell: Cell) -> None:
        self._cell, task = cell, parse(instruction, cell)
        self._top_speed, self._acceleration = axis_limits(cell.arm.tool_speed, cell.arm.tool_acceleration)
        kinematics = kinematics_of(cell)
        self._home_closing = kinematics.forward(kinematics.home)[:2, 0]
        plan = geometric_policy(scan, task, cell)
        options = ((choice.part, self._chosen(choice.grasps)) for choice in plan.choices)
        part, grasp = next((option for option in options if option[1]), (None, None))
        self.grasp: Grasp | None = grasp
        self._has_let_go = False
        if not (part and self.grasp and plan.workspace):
            return
        self._place = cell.places[task.place] if task.place else None
        tallest = max(other.solid.extreme(Z) for other in plan.workspace.parts)
        self._hover = tallest + CARRY_GAP + cell.gripper.pad_length / 2
        tallest = max(tallest, *(place.wall_height for place in cell.places.values()))
        self._underside = self.grasp.pose[2, 3] + part.solid.extreme(-Z)  # below the tool
        self._clear = tallest + CARRY_GAP + self._underside

    def act(self, observation: dict[str, Array]) -> Array:
        """With no upright grasp on a part that matches, it keeps still."""
        if self.grasp is None:
            return np.array([0, 0, 0, 0, 1], np.float32)
        tool, gripper = observation["tool"].astype(float), self._cell.gripper
        position, turn = tool[TOOL["position"]], _turn_between(tool[TOOL["closing"]], self.grasp.pose[:2, 0])
        opening = float(opening_for(self.grasp.width, gripper, 1.5 * self.grasp.jaw_room))
        if self._has_let_go:
            goal, turn, width = position, 0.0, opening
        elif tool[TOOL["contact"]].item():
            goal, turn, width = self._carrying(position, self.grasp.pose[:3, 3]), 0.0, 0.0
        else:
            goal = self.grasp.pose[:3, 3].copy()
            off_line = math.dist(position[:2], goal[:2]) + FINGER_REACH * abs(turn)
            is_closing = tool[TOOL["width"]].item() < opening - ARRIVED
            leeway = ARRIVED * (2 if is_closing else 0.8)
            width = 0.0 if max(off_line, abs(position[2] - goal[2])) < leeway else opening
            goal[2] = min(goal[2] + FUNNEL_SLOPE * max(off_line - ALIGNED, 0), max(self._hover, goal[2]))
        way = np.append(goal - position, turn)
        lengths = np.abs(way)
        lengths[:2] = math.hypot(*way[:2])
        rates = np.minimum(GAIN, np.sqrt(2 * BRAKING * self._acceleration / np.maximum(lengths, 1e-9)))
        velocity = way * np.minimum(rates, self._top_speed / np.maximum(lengths, 1e-9))
        return np.append(velocity / self._top_speed, 2 * width / gripper.stroke - 1).astype(np.float32)

    def _carrying(self, position: Array, gripped_at: Array) -> Array:
        """Straight up, and then across to the place and down into it."""
        if self._place is None:
            return gripped_at + RISE * Z
        resting = np.array([*self._place.center, self._underside + SET_DOWN])
        if math.dist(position[:2], resting[:2]) < 2 * ARRIVED:
            self._has_let_go = position[2] < resting[2] + SET_DOWN
            return resting
        is_clear = position[2] > self._clear - CARRY_GAP / 2
        return np.append((resting if is_clear else position)[:2], self._clear)

    def _chosen(self, grasps: list[Grasp]) -> Grasp | None:
        """Of the upright grasps that are as good as the best, the one that turns the wrist least."""
        upright = [grasp for grasp in grasps if grasp.pose[2, 2] < -UPRIGHT]
        equals = [
            grasp
            for grasp in upright
            if grasp.defect_gap >= min(upright[0].defect_gap, DEFECT_GAPS[-1])
            and grasp.scores["total"] > upright[0].scores["total"] - AS_GOOD
        ]
        turns = [round(abs(_turn_between(self._home_closing, grasp.pose[:2, 0])), 2) for grasp in equals]
        return equals[np.argmin(turns)] if equals else None


def _turn_between(a: Array, b: Array) -> float:
    """The gripper is symmetric, so no turn need exceed a right angle."""
    return math.remainder(math.atan2(b[1], b[0]) - math.atan2(a[1], a[0]), math.pi)
