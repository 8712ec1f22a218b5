from dataclasses import fields, replace
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dentpick import Cell, InputError, parse
from dentpick.cell.task import Color, Condition, Location, Relation, RelationKind, Shape, Superlative, Task
from dentpick.envs.task_code import TaskCode

CODE = TaskCode(Cell())
DESCRIPTION = {
    "shape": st.sampled_from(["any", *get_args(Shape)]),
    "defect": st.sampled_from(get_args(Condition)),
    "location": st.sampled_from([None, *get_args(Location)]),
    "without": st.sampled_from([(), ("dent",), ("scratch",), ("dent", "scratch")]),
    "color": st.sampled_from([None, *get_args(Color)]),
    "superlative": st.sampled_from([None, *get_args(Superlative)]),
    "ordinal": st.none() | st.integers(2, 24),
}
QUALIFIERS = DESCRIPTION | {
    "place": st.sampled_from([None, *Cell().places]),
    "constraints": st.sampled_from([(), ("gentle",), ("avoid_defects",)]),
    "relation": st.none()
    | st.builds(Relation, st.sampled_from(get_args(RelationKind)), st.builds(Task, **DESCRIPTION)),
}


@given(st.builds(Task, **QUALIFIERS), st.fixed_dictionaries(QUALIFIERS))
def test_changing_any_qualifier_changes_the_code(task, changes):
    assert CODE.encode(task) in CODE.space
    for name, value in changes.items():
        other = replace(task, **{name: value})
        assert (CODE.encode(other) == CODE.encode(task)).all() == (other == task)


def test_no_field_of_a_task_is_forgotten():
    assert {field.name for field in fields(Task)} == {*QUALIFIERS, "name", "action", "count"}


def test_both_environments_observe_the_same_code(make):
    text = "pick the second largest red cube that is behind the cone"
    for name in "Pick-v0", "Control-v0":
        code = make(name).reset(seed=0, options={"instruction": text})[0]["task"]
        stated = {key: values[i] for (key, values), i in zip(CODE.choices.items(), code, strict=True) if i}
        assert stated == {
            "kind": "cube",
            "color": "red",
            "superlative": "largest",
            "ordinal": 2,
            "relation": "behind",
            "anchor_kind": "cone",
        }


def test_what_has_no_code_is_refused():
    with pytest.raises(InputError, match="ordinal cannot be 25"):
        CODE.encode(replace(parse("pick the second largest cube"), ordinal=25))
