"""How far along a task is, for the dense reward."""

import math

from dentpick.envs.rollout import LIFT, Rollout

PROGRESS_WORTH = 20.0  # at 1, the risk of a collision outweighs it, and a new policy learns to flee the table
REACH_SCALE, CARRY_SCALE = 0.2, 0.4  # metres


def progress(rollout: Rollout) -> float:
    """From 0 to 1, for whichever named part is farthest along. 0 if no part is named."""
    return max((_progress_with(index, rollout) for index in rollout.named), default=0.0)


def _progress_with(index: int, rollout: Rollout) -> float:
    center = rollout.solids[index].center.tolist()
    reached = 1 - math.tanh(math.dist(center, rollout.tool[:3, 3].tolist()) / REACH_SCALE)
    held = rollout.servo.held == index
    stages = [reached, held, held and min(max(rollout.height(index) / LIFT, 0), 1)]
    if rollout.task.place:
        place = rollout.world.cell.places[rollout.task.place]
        if place.holds(rollout.solids[index].center):  # setting it down and letting go must cost nothing
            return 1 - min(max(rollout.height(index), 0), LIFT)
        stages.append(held * (1 - math.tanh(math.dist(center[:2], place.center) / CARRY_SCALE)))
    return sum(stages) / len(stages)
