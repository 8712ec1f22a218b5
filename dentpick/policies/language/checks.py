"""Holds a language model's task against the words of the instruction.

The model may say what unknown words mean, and nothing else: its task stands only if the grammar gives that
very task once those words are read so. It can therefore neither overrule nor drop a known word, nor add a
field that no word accounts for.
"""

import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import fields, replace

from dentpick.cell.config import Cell
from dentpick.cell.errors import NotUnderstood
from dentpick.cell.task import Task
from dentpick.policies.language.asides import unknown_spans
from dentpick.policies.language.grammar import read, task_of
from dentpick.policies.language.roles import Role, Token, Tokens, drop, having, rewritten, spans, spoken

MOST_READINGS = 2000
NONSENSE = "vorgle"
VERBS = {"pick": Role.PICK, "pick_and_place": Role.PUT, "sort": Role.SORT, "inspect": Role.INSPECT}


class ModelFailure(NotUnderstood):
    """The server gave no usable answer, so the instruction was not understood."""


def refuse_early(instruction: str, cell: Cell) -> None:
    """Raises where no answer could stand, so that the server is not asked."""
    tokens = read(instruction, cell)
    if having(tokens, Role.REFUSED) or not having(tokens, Role.UNKNOWN):
        task_of(tokens, cell)


def checked(answer: Task, instruction: str, cell: Cell, ask: Callable[[str, Cell], Task]) -> Task:
    """`ask` gives the model's task for a text, or raises `NotUnderstood`."""
    refuse_early(instruction, cell)
    tokens = read(instruction, cell)
    if not (gaps := unknown_spans(tokens)):
        task = task_of(tokens, cell)
        for name in _differences(answer, task):
            said, known = (each.stated().get(name, getattr(each, name)) for each in (answer, task))
            raise NotUnderstood(
                f"the model contradicts the instruction: {name} is {known}, but it says {said}"
            )
        return task
    unknown = ", ".join(f'"{spoken(tokens[gap])}"' for gap in gaps)
    for reading in _readings(tokens, gaps, answer):
        if agreed := _agreed(answer, reading, cell):
            known = rewritten(tokens, ("UNKNOWN", drop))
            if not _agreed(answer, known, cell) and _guesses(tokens, cell, ask):
                raise NotUnderstood(f"the model may be guessing at {unknown}: it reads nonsense there too")
            return agreed
    raise NotUnderstood(
        f"the model's answer ({answer.action}, {answer.describe_target()}, place {answer.place}) contradicts "
        f"the instruction's known words, or does not account for {unknown}"
    )


def _agreed(answer: Task, tokens: Tokens, cell: Cell) -> Task | None:
    with suppress(NotUnderstood):
        if not _differences(answer, task := task_of(tokens, cell)):
            return task
    return None


def _guesses(tokens: Tokens, cell: Cell, ask: Callable[[str, Cell], Task]) -> bool:
    """A model's reading of a word is worth something only if it refuses nonsense in that word's place."""
    control = rewritten(tokens, ("UNKNOWN+", lambda _: [Token(Role.UNKNOWN, words=NONSENSE)]))
    try:
        ask(spoken(control), cell)
    except NotUnderstood as refusal:
        if isinstance(refusal, ModelFailure):
            raise
        return False
    return True


def _differences(answer: Task, task: Task) -> list[str]:
    answer = replace(
        answer,
        constraints=task.constraints,
        without=tuple(sorted(set(answer.without))),
        ordinal=None if answer.ordinal == 1 else answer.ordinal,
    )
    return [field.name for field in fields(Task) if getattr(answer, field.name) != getattr(task, field.name)]


def _readings(tokens: Tokens, gaps: list[slice], answer: Task) -> Iterator[Tokens]:
    """Every way to share out, among the unknown words, the meanings that the known ones lack."""
    meanings = _unspoken(answer, tokens)
    # A word beside a description probably narrows it, so it cannot be passed over.
    needed = {
        index
        for index, gap in enumerate(gaps)
        if spans(
            "(WORD|IS|NOT|NO|UNWANTED|RELATION) (UNKNOWN|FILLER|CONSTRAINT)* $ | WORD COMMA $",
            tokens[: gap.start],
        )
        or spans("^ (UNKNOWN|FILLER|CONSTRAINT)* (WORD|CONTAINER|AREA|PLACE)", tokens[gap.stop :])
        or spans("(TOWARD|AT|FROM|PLACE|CONTAINER|AREA) (UNKNOWN|FILLER)* $", tokens[: gap.start])
    }
    shares = itertools.product([None, *range(len(gaps))], repeat=len(meanings))
    for share in itertools.islice(shares, MOST_READINGS):
        # With no known verb, one unknown word is the verb, and cannot stand for a colour or the like.
        if not needed <= set(share) or (not spans("VERB", tokens) and share[0] is None):
            continue
        reading = list(tokens)
        for index, gap in reversed(list(enumerate(gaps))):
            is_chinese = tokens[gap.start].is_chinese
            given = [meaning for meaning, owner in zip(meanings, share, strict=True) if owner == index]
            if len(given) > (1 + (gap.stop - gap.start) // 4 if is_chinese else 1):
                break
            reading[gap] = [each._replace(words=spoken(tokens[gap]), is_chinese=is_chinese) for each in given]
        else:
            yield reading


def _unspoken(answer: Task, tokens: Tokens) -> Tokens:
    meanings = [] if spans("VERB", tokens) else [Token(VERBS[answer.action])]
    for task in answer, *([answer.relation.anchor] if answer.relation else []):
        meanings += [
            Token(Role.SIDE, task.location),
            Token(Role.SIZE, task.superlative),
            Token(Role.DAMAGE if task.defect in ("dent", "scratch") else Role.CONDITION, task.defect),
            *(Token(Role.DAMAGE, kind) for kind in task.without),
            Token(Role.COLOR, task.color),
            Token(Role.SHAPE, task.kind, is_plural=task.count == "all"),
        ]
    known = {token.meaning for token in tokens}
    meanings.append(Token(Role.PLACE, answer.place))
    return [token for token in meanings if token.meaning == "" or token.meaning not in (None, "any", *known)]
