import numpy as np
import pytest

import dentpick
from dentpick.policies.jobs.job import run_job


@pytest.fixture(scope="session")
def do():
    """Run a job. Gives its outcome and each part's true place: None if it lies where it lay."""

    def run(setup, text, **options):
        outcome = run_job(setup.devices, setup.cell, dentpick.parse(text, setup.cell), **options)
        setup.world.wait(0.2)
        assert (setup.referee.collision, setup.referee.dropped) == ("", outcome.status == "dropped")
        return outcome, [_place(setup, index) for index in range(len(setup.world.parts))]

    return run


def _place(setup, index):
    now, before = setup.world.solid(index), setup.world.workpieces[index].solid
    if np.abs(now.pose - before.pose)[:3].max(axis=0) @ (0.03, 0.03, 0.03, 1) < 0.004:
        return None
    places = setup.cell.places | {"gripper": None}
    return next((name for name, place in places.items() if index in setup.referee.delivered(place)), "table")
