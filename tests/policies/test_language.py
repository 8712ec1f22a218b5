import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dentpick import Cell, NotUnderstood, parse
from dentpick.cell.config import DEFAULT_CELL
from dentpick.cli.main import run
from dentpick.policies.language import chinese, english
from dentpick.policies.language.lexicon import LEXICON, _spellings, tokenise
from dentpick.policies.language.roles import Role

DEVELOPMENT = Path(__file__).parent / "data/instructions/development.jsonl"
ROWS = [json.loads(line) for line in DEVELOPMENT.read_text(encoding="utf-8").splitlines()]
# Without "no dents or scratches", whose negation can be repeated harmlessly.
VALID = [row["text"] for row in ROWS if row["task"] is not None and len(row["task"].get("without", [])) < 2]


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
        ("pick the wobbly teapot", '"wobbly", "teapot"'),
        ("拿歪斜的方块", '"歪斜"'),
        ("don't pick the cube", '"do not" says what not to do'),
        ("可以不拿方块吗", "says what not to do"),
        ("take the cube but do not drop it into the bin", "says what not to do"),
        ("不要拿方块", '"不要拿" says what not to do'),
        ("pick the cube not on the left", '"not on the left"'),
        ("put the cube not in the bin", '"not in the bin"'),
        ("pick the dented cube with no dents", '"dented" contradicts "no dents"'),
        ("pick the clean defective cube", '"clean" and "defective"'),
        ("pick the left cube on the right", "more than one location"),
        ("pick the cube and the cone", "two kinds of part"),
        ("pick the cube in the bin", '"in the bin"'),
        ("put the cube in the bin on the left", '"on the left"'),
        ("put the cube", "where"),
        ("put the cube at the back", "not one of the places"),
        ("put good ones in the bin and bad ones in the tray", 'sorts "clean" parts to "good"'),
        ("pick the cube " * 100, "longer"),
    ],
)
def test_refused_naming_the_words(text, named):
    with pytest.raises(NotUnderstood, match=re.escape(named)):
        parse(text)


def outcome(text, cell=DEFAULT_CELL):
    try:
        return parse(text, cell).stated()
    except NotUnderstood:
        return None


def test_the_development_instructions():
    assert [row["text"] for row in ROWS if outcome(row["text"]) != row["task"]] == []


def test_json_keeps_its_fixed_fields_and_nests_the_anchor(capsys):
    assert run(["parse", "把红色圆锥左边没有凹坑的方块放进废料箱", "--json"]) == 0
    assert (
        json.loads(capsys.readouterr().out).items()
        >= {
            "status": "ok",
            "action": "pick_and_place",
            "shape": "cube",
            "defect": "any",
            "location": None,
            "place": "bin",
            "without": ["dent"],
            "relation": {"kind": "left_of", "anchor": {"shape": "cone", "color": "red"}},
        }.items()
    )


NAMES = "Rework_2", "red", "scrap", "good_parts", "left_bin", "front", "返修区", "a"
OWN_PLACES = Cell.model_validate(
    {
        "places": {name: {"center": (0.5, 0.5)} for name in NAMES},
        "sorting": {"clean": "good_parts", "defective": "scrap", "unsure": "a", "scratch": "返修区"},
    }
)


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("put the cube in rework 2", "rework_2"),
        ("put the red cube in the red bin", "red"),
        ("put good parts in the good parts tray", "good_parts"),
        ("put the cube in the left bin", "left_bin"),
        ("move the cube to the front", "front"),
        ("move the cube to A", "a"),
        ("put the cube in the reject bin", "scrap"),
        ("discard the cube", "scrap"),
        ("把方块放到返修区", "返修区"),
        ("把方块放到良品区", "good_parts"),
        ("put the cube in the scratch bin", "返修区"),
        ("put the cube in the dent bin", None),
        ("put the cube in the bin", None),
        ("put the cube in the tray", None),
        ("move the cube to the left", None),
        ("good ones to good parts, bad ones to scrap", None),  # scratches go elsewhere
    ],
)
def test_places_are_the_cells_own(text, place):
    assert (outcome(text, OWN_PLACES) or {}).get("place") == place
    assert place or outcome(text, OWN_PLACES) is None


def test_no_phrase_is_listed_with_two_meanings():
    meanings = {}
    for language in english, chinese:
        for role, phrases_by_meaning in language.PHRASES.items():
            for meaning, phrases in phrases_by_meaning.items():
                for phrase in _spellings(phrases):
                    meanings.setdefault(phrase, set()).add((role, meaning))
    assert [phrase for phrase, listed in meanings.items() if len(listed) > 1] == []


def insertions(text, word):
    """The text with the word before each of its phrases that carries meaning."""
    tokens = tokenise(text, (), ())
    words = [token.words for token in tokens]
    for i, token in enumerate(tokens):
        if token.role == Role.FOR:  # what an inspection looks for filters nothing, negated or not
            return
        if token.words and token.role not in (Role.FILLER, Role.COMMA):
            yield " ".join([*words[:i], word, *words[i:]])


@pytest.mark.parametrize("word", ["not", "don't", "without", "except", "不", "不要", "别", "blorp", "鑫"])
def test_a_negation_or_an_unknown_word_never_leaves_the_same_task(word):
    unchanged = [
        changed
        for text in VALID[::3]
        for task in [outcome(text)]
        for changed in insertions(text, word)
        if outcome(changed) == task
    ]
    assert unchanged == []


PHRASES_BY_ROLE = [
    phrases
    for role in Role
    if (phrases := [" ".join(phrase) for phrase, tokens in LEXICON.items() if tokens[0].role == role])
]
WORDS = st.lists(st.one_of(*map(st.sampled_from, PHRASES_BY_ROLE), st.text(max_size=3)), max_size=4)


@settings(max_examples=1500)
@given(st.sampled_from(["pick the dented cone", "把有凹坑的圆锥拿起来"]), WORDS)
def test_words_added_never_change_what_was_asked_for(text, extra):
    task = outcome(" ".join([text, ",", *extra]))
    assert task is None or (task["shape"], task["defect"]) == ("cone", "dent")


@pytest.mark.parametrize("name", ["earlier_tests", "held_out"])
def test_no_labelled_instruction_is_misread(name):
    rows = [json.loads(line) for line in DEVELOPMENT.with_stem(name).read_text(encoding="utf-8").splitlines()]
    refused = 0
    for row in rows:
        try:
            assert parse(row["text"]).stated() == row["task"], row["text"]
        except NotUnderstood:
            refused += row["task"] is not None
    assert refused <= 0.03 * len(rows)
