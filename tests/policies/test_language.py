import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dentpick import NotUnderstood, parse
from dentpick.policies.lexicon import LEXICON


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("pick up any part", "any any None None"),
        ("Pick up the defective cylinder on the left and place it in the bin", "cylinder defective left bin"),
        ("put the non-defective cone on the left in the bin", "cone clean left bin"),
        ("put the cube on the left", "cube any None left"),
        ("pick the cube on the left", "cube any left None"),
        ("move the cube on the left to the right", "cube any left right"),
        ("put the cube on the right on the left side of the table", "cube any right left"),
        ("PLEASE grab the leftmost dented rectangular prism!", "prism dent left None"),
        ("pick the cone that isn't damaged", "cone clean None None"),
        ("pick the cone without any defects up", "cone clean None None"),
        (
            "take the part in the middle with a scratch on it and drop it into the bin",
            "any scratch center bin",
        ),
        ("pick the defective cube with a dent", "cube dent None None"),
        ("pick the not good one at the back", "any defective back None"),
        ("pick the cylindrical workpiece, then put it on the right", "cylinder any None right"),
        ("put the dented cube in the bin without touching the defect", "cube dent None bin"),
    ],
)
def test_understood(text, expected):
    task = parse(text)
    assert f"{task.shape} {task.defect} {task.location} {task.place}" == expected
    assert task.action == ("pick_and_place" if task.place else "pick")


def test_constraints_are_kept():
    assert parse("gently pick the cube").constraints == ("stable_grasp", "collision_free", "gentle")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("", "empty"),
        ("pick the red sphere", '"red", "sphere"'),
        ("don't pick the cube", '"do"'),
        ("not pick the cube", '"not pick the cube"'),
        ("pick the cube not on the left", '"not on the left"'),
        ("put the cube not in the bin", '"not in the bin"'),
        ("pick the cube with no dents", '"no dents"'),
        ("pick the clean defective cube", '"clean" and "defective"'),
        ("pick the left cube on the right", "more than one location"),
        ("pick the cube and the cone", '"and the cone"'),
        ("pick 2 cubes", '"2"'),
        ("pick the cube in the bin", '"in the bin"'),
        ("put the cube in the bin on the left", '"on the left"'),
        ("put the cube", "where"),
        ("put the cube at the back", '"back"'),
        ("pick the cube " * 100, "longer"),
    ],
)
def test_refused_naming_the_words(text, named):
    with pytest.raises(NotUnderstood, match=re.escape(named)):
        parse(text)


def outcome(words):
    try:
        return parse(" ".join(words))
    except NotUnderstood:
        return None


@pytest.mark.parametrize("negation", ["not", "no", "non", "without", "never"])
@pytest.mark.parametrize(
    "text", ["put the defective cone on the left in the bin", "pick the cube with a defect", "grab any part"]
)
def test_a_negation_anywhere_changes_the_task_or_is_refused(text, negation):
    words = text.split()
    assert all(outcome([*words[:i], negation, *words[i:]]) != parse(text) for i in range(len(words) + 1))


@settings(max_examples=500)
@given(st.lists(st.sampled_from([" ".join(phrase) for phrase in LEXICON]) | st.text(max_size=3), max_size=4))
def test_extra_words_never_change_the_shape_asked_for(extra):
    task = outcome(["pick the cone", *extra])
    assert task is None or task.shape == "cone"
