import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dentpick import Cell
from dentpick.cell.hardware import ArmConfig
from dentpick.cell.kinematics import Kinematics, kinematics_of
from dentpick.cell.transforms import rigid

KINEMATICS = kinematics_of(Cell())


def test_the_flange_at_zero_is_where_the_har7_910_has_it():
    bare = Kinematics(ArmConfig(base=(0, 0, 0), base_yaw_deg=0), tool_length=0)
    assert bare.forward(np.zeros(6))[:3, 3] == pytest.approx([0.549, 0, 0.8255])


@given(st.integers(0, 2**32))
def test_inverse_undoes_forward(seed):
    joints = np.random.default_rng(seed).uniform(KINEMATICS.lower, KINEMATICS.upper)
    assert KINEMATICS.inverse(KINEMATICS.forward(joints)[None], joints + 0.01)[0] == pytest.approx(
        joints, abs=1e-6
    )


def test_beyond_reach_there_is_no_solution_and_no_line():
    far = rigid(position=(0, -1.0, 0.2))
    assert np.isnan(KINEMATICS.inverse(far[None], KINEMATICS.home)).all()
    assert KINEMATICS.line(KINEMATICS.home, far, np.linspace(0, 1, 50)) is None
