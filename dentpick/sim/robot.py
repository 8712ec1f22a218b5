"""The arm and the gripper as one of Bullet's bodies."""

from functools import lru_cache
from typing import Any

from dentpick.cell.config import Cell
from dentpick.cell.hardware import ArmConfig, GripperConfig
from dentpick.cell.kinematics import JOINT_AXES, Kinematics, kinematics_of
from dentpick.cell.shapes import finger_solids, link_solids, palm_solid
from dentpick.sim.bullet import Bullet, compound_of, position_and_quaternion, pybullet

ARM_JOINTS, FINGERS = [0, 1, 2, 3, 4, 5], [6, 7]
FINGER_SIDES = (1, -1)
LINK_MASSES = [8.0, 6.0, 4.0, 2.5, 1.0, 1.2, 0.15, 0.15]


def add_robot(bullet: Bullet, cell: Cell) -> int:
    """At home, with its geared fingers open."""
    kinematics, gripper = kinematics_of(cell), cell.gripper
    shapes, body = _description(cell.arm, gripper, kinematics)
    base, *links = (bullet.createCollisionShapeArray(**shape) for shape in shapes)
    robot = int(bullet.createMultiBody(baseCollisionShapeIndex=base, linkCollisionShapeIndices=links, **body))
    for joint, position in enumerate([*kinematics.home, gripper.stroke / 2, gripper.stroke / 2]):
        bullet.resetJointState(robot, joint, position)
    for finger in FINGERS:
        bullet.changeDynamics(robot, finger, frictionAnchor=1)
    gear = bullet.createConstraint(
        robot, FINGERS[0], robot, FINGERS[1], pybullet.JOINT_GEAR, (1, 0, 0), (0, 0, 0), (0, 0, 0)
    )
    bullet.changeConstraint(gear, gearRatio=-1, erp=0.5, maxForce=500)
    return robot


@lru_cache(maxsize=4)
def _description(
    arm: ArmConfig, gripper: GripperConfig, kinematics: Kinematics
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The arguments for the shapes of the base and the links, and for the body."""
    base, *links = ([solid] for solid in link_solids(arm))
    links[5].append(palm_solid(gripper).moved(kinematics.T_link6_tool))
    links += [finger_solids(gripper, side) for side in FINGER_SIDES]
    tool_position, tool_quaternion = position_and_quaternion(kinematics.T_link6_tool)
    base_position, base_quaternion = position_and_quaternion(kinematics.T_world_base)
    upright = [0, 0, 0, 1]
    return [compound_of(solids) for solids in (base, *links)], {
        "basePosition": base_position,
        "baseOrientation": base_quaternion,
        "linkMasses": LINK_MASSES,
        "linkVisualShapeIndices": [-1] * 8,
        "linkPositions": kinematics.joint_origins.tolist() + [tool_position] * 2,
        "linkOrientations": [upright] * 6 + [tool_quaternion] * 2,
        "linkInertialFramePositions": [[0, 0, 0]] * 8,
        "linkInertialFrameOrientations": [upright] * 8,
        "linkParentIndices": [0, 1, 2, 3, 4, 5, 6, 6],
        "linkJointTypes": [pybullet.JOINT_REVOLUTE] * 6 + [pybullet.JOINT_PRISMATIC] * 2,
        "linkJointAxis": JOINT_AXES.tolist() + [[side, 0, 0] for side in FINGER_SIDES],
    }
