import itertools
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest

import dentpick
from dentpick.cell.config import DEFAULT_CELL
from dentpick.cell.task import Color, Location, Relation, RelationKind, Superlative, Task
from dentpick.evaluation.episode import Simulator
from dentpick.evaluation.instructions import satisfying_parts
from dentpick.evaluation.qualifiers import PAINTS
from dentpick.evaluation.scenes import draw_scene
from dentpick.policies.colors import color_names
from dentpick.policies.grounding import is_in_condition, matching_parts
from dentpick.policies.workspace import Workspace


def look(setup):
    return Workspace.of(dentpick.inspect(setup.camera.capture(), setup.cell), setup.cell)


def meant(task, workspace, workpieces, **options):
    """Indices of the true parts, and the reason."""
    task = dentpick.parse(f"pick {task}") if isinstance(task, str) else task
    parts, reason = matching_parts(task, workspace, **options)
    centers = np.array([each.solid.center for each in workpieces])
    return sorted(int(np.linalg.norm(centers - part.center, axis=1).argmin()) for part in parts), reason


@pytest.fixture(scope="module")
def table(bench, part):
    def painted(color, *where, **options):
        return replace(part(*where, **options), color=PAINTS[color])

    workpieces = [
        painted("red", "cube", -0.17, 0.08, scale=0.85),
        painted("blue", "cube", -0.09, -0.08, defect="dent"),
        painted("green", "cone", 0.02, 0.0),
        painted("red", "cube", 0.11, -0.02, defect="scratch", scale=1.15),
        painted("yellow", "cylinder", 0.15, 0.13, defect="dent", depth=0.0045),
    ]
    return look(bench(workpieces)), workpieces


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("a cube with no dents", [0, 3]),
        ("a cube with no scratches", [0, 1]),
        ("a part with no dents or scratches", [0, 2]),
        ("two cubes", [0, 1, 3]),
        ("a red cube", [0, 3]),
        ("the two leftmost cubes", [0, 1]),
        ("all the cubes on the left", [0, 1]),
        ("the second cube from the right", [1]),
        ("the nearest part", [1]),
        ("the largest cube", [3]),
        ("the largest cube on the left", [1]),
        ("the second smallest cube", [1]),
        ("the tallest part", [4]),
        ("the most damaged part", [4]),
        ("the least damaged cube", [0]),
        ("the cube to the right of the cone", [3]),
        ("the cubes left of the cone", [0, 1]),
        ("the cube behind the green part", [0]),
        ("the cube next to the cone", [3]),
        ("the cube farthest from the cylinder", [0]),
        ("the part nearest to the largest cube", [2]),
        ("the cube left of the cone", "2 parts fit"),
        ("the cone left of the cube", "is the cube"),
        ("the fourth cube from the left", "needs 4"),
        ("the cube behind the prism", "no prism"),
        ("the least damaged part", "level"),
        ("the purple cube", "no purple cube"),
    ],
)
def test_the_parts_meant(table, words, expected):
    found, reason = meant(words, *table)
    assert (not found and expected in reason) if isinstance(expected, str) else found == expected


def test_stacked_parts(bench, part, tipped):
    workpieces = [part("cube"), tipped(part("cone", scale=0.7), 0, height=0.05), part("cone", 0.1)]
    scene = look(bench(workpieces)), workpieces
    for words, expected in [
        ("the cone on top of the cube", 1),
        ("the part under a cone", 0),
        ("the cone next to the cube", 2),
    ]:
        assert meant(words, *scene)[0] == [expected]
        assert satisfying_parts(dentpick.parse(f"pick {words}"), workpieces, DEFAULT_CELL) == (expected,)


def test_relations_turn_with_the_viewpoint(table):
    workspace, workpieces = table
    behind = replace(workspace, cell=DEFAULT_CELL.replace(camera={"viewpoint": (0, 1.0, 0.6)}))
    assert meant("the cube left of the cone", behind, workpieces)[0] == [3]


def test_a_scan_without_colour_says_so(table):
    workspace, workpieces = table
    inspection = replace(workspace.inspection, scan=replace(workspace.inspection.scan, colors=None))
    for words in "the red cube", "the cube next to the green part":
        assert "no colour" in meant(words, replace(workspace, inspection=inspection), workpieces)[1]


def test_what_the_caller_knows_applies_to_the_target_alone(table):
    words = "the scratched part nearest to the dented cylinder"
    assert meant(words, *table, in_condition=lambda part: part.shape == "cone")[0] == [2]


def test_damage_that_this_scan_does_not_show_cannot_be_ranked(table):
    assert "not fully in view" in meant("the most damaged part", *table, in_condition=lambda _: True)[1]


@pytest.mark.parametrize(
    "words",
    ["the second cube with no dents from the left", "all good cubes on the left", "the largest good cube"],
)
def test_an_unsure_part_that_might_be_the_one_is_a_refusal(table, words):
    workspace, workpieces = table
    parts = [
        replace(part, verdict="unsure", reason="too noisy")
        if part.shape == "cube" and abs(part.center[0] + 0.09) < 0.01
        else part
        for part in workspace.parts
    ]
    assert meant(words, workspace, workpieces)[0]
    found, reason = meant(words, replace(workspace, parts=parts), workpieces)
    assert not found
    assert "too noisy" in reason


def test_a_defect_of_unknown_kind_may_be_the_kind_ruled_out(table):
    scratched = next(part for part in table[0].parts if [each.kind for each in part.defects] == ["scratch"])
    vague = replace(scratched, defects=(replace(scratched.defects[0], kind="other"),))
    answers = [is_in_condition(each, Task(without=("dent",))) for each in (scratched, vague)]
    assert answers == [True, None]


def test_a_colour_between_two_names_has_both():
    shades = np.linspace(0.4, 1, 50)[:, None]
    assert color_names(shades * (220, 80, 30)) == {"red", "orange"}


def tasks(workpieces):
    for location, ordinal, count in itertools.product(get_args(Location), (None, 2), (1, 2, "all")):
        if count == 1 or not ordinal:
            yield Task(location=location, ordinal=ordinal, count=count)
    for superlative, ordinal in itertools.product(get_args(Superlative), (None, 2)):
        defect = "defective" if "damaged" in superlative else "any"
        yield Task(defect=defect, superlative=superlative, ordinal=ordinal)
    yield from (Task(color=color) for color in get_args(Color))
    yield from (Task(without=(kind,)) for kind in ("dent", "scratch"))
    for kind, shape in itertools.product(get_args(RelationKind), sorted({each.shape for each in workpieces})):
        for count in (1,) if kind in ("nearest_to", "farthest_from") else (1, "all"):
            yield Task(relation=Relation(kind, Task(shape=shape)), count=count)


def test_grounding_agrees_with_the_simulators_truth(bench):
    cell = DEFAULT_CELL.replace(simulation={"colors": tuple(PAINTS.values())})
    stage, answerable, answered, wrong = Simulator(cell).stage, 0, 0, []
    for seed in range(12):
        workpieces = draw_scene(cell, stage, np.random.default_rng(seed)).workpieces
        workspace = look(bench(workpieces, seed))
        for task in tasks(workpieces):
            truth = sorted(satisfying_parts(task, workpieces, cell))
            found, _ = meant(task, workspace, workpieces)
            answerable += bool(truth)
            answered += bool(truth) and found == truth
            if found and (found != truth if task.is_relative else not set(found) <= set(truth)):
                wrong.append((seed, task.stated(), found, truth))
    assert wrong == []
    assert answered > 0.85 * answerable > 400
