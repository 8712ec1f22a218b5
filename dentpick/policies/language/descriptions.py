"""Fills a task's fields from the words that describe a part, in whatever order they come."""

from typing import Any

from dentpick.cell.config import Cell
from dentpick.cell.errors import NotUnderstood
from dentpick.cell.task import Action, Relation, Task
from dentpick.policies.language import reasons
from dentpick.policies.language.counts import counted
from dentpick.policies.language.phrases import DISTANCE_RELATIONS, SIDE_RELATIONS
from dentpick.policies.language.roles import (
    Role,
    Tokens,
    drop,
    having,
    merged,
    refuse,
    rewritten,
    sole,
    spans,
    spoken,
    where,
)

_ANCHOR = "(MODIFIER|ARTICLE|HAS|DE|COUNT)*? HEAD+"


def with_relations(tokens: Tokens) -> Tokens:
    """English anchors follow the relation word; most Chinese ones come before it."""
    return rewritten(
        tokens,
        (
            "en:RELATION WORD* (HEAD|ONE) {(HAS|THAT)+ WORD*? (STATE|DAMAGE|LACK|COLOR|SIZE|WORST)}",
            refuse("may describe either part: put it before the noun"),
        ),
        ("en:RELATION (WORD|OF)+", lambda span: _related(span, span[0].meaning, span[1:])),
        (f"(zh:FROM|PLUS) {_ANCHOR} (zh:NEAREST|zh:RELATION)", _after_anchor),
        (f"zh:RELATION (?!DE) {_ANCHOR}", lambda span: _related(span, span[0].meaning, span[1:])),
        (
            f"(zh:AT|zh:FROM|PLUS)? {_ANCHOR} DE? (POSTPOSITION|zh:SIDE) (?=DE|(WORD* HEAD)|ARTICLE)",
            _after_anchor,
        ),
        ("HEAD DE? zh:SIDE", refuse("does not say which part is on which side")),
    )


def _after_anchor(span: Tokens) -> Tokens:
    last = span[-1]
    kinds = {Role.SIDE: SIDE_RELATIONS, Role.NEAREST: DISTANCE_RELATIONS}
    kind = kinds[last.role].get(last.meaning) if last.role in kinds else last.meaning
    if kind is None:
        return refuse("is no relation that a task can hold")(span)
    return _related(span, kind, span[span[0].role in (Role.AT, Role.FROM, Role.PLUS) : -1])


def _related(span: Tokens, kind: str, anchor: Tokens) -> Tokens:
    return [merged(span, Role.RELATED, (kind, tuple(anchor)))]


def described(tokens: Tokens, action: Action, cell: Cell) -> Task:
    """`tokens` are a sentence without its verbs and destination."""
    tokens = rewritten(
        tokens,
        ("(?<=COMMA) COMMA+ | ^ (PAUSE|BUT)+ | (PAUSE|BUT|BA|IT)+ $", lambda span: having(span, Role.IT)),
        (
            "(HEAD|ONE) (~AND* AND|.* THEN) .* (HEAD|ONE) | CONTENT .* THEN .* CONTENT",
            refuse(reasons.TWO_PARTS),
        ),
        ("HEAD COMMA ARTICLE HEAD", where(r"(\w+), any \1", lambda span: span[:1])),
        ("CONTENT (DE|COMMA)* (PLUS .? | AND (ARTICLE|NUMBER|COUNT|ALL) .?)", refuse(reasons.TWO_PARTS)),
        ("^ ~HEAD* DE PAUSE (MODIFIER|HAS)+ DE (ALL|COMMA)* $", refuse(reasons.TWO_PARTS)),
        ("HEAD (?!HEAD|DE HEAD) (?!.* (OF|AMONG)) .* HEAD", _two_heads),
        (
            "ONE (ARTICLE|HAS|THAT|IS) WORD* HEAD | en:HEAD en:ARTICLE .* | MODIFIER ONE COMMA WORD* ONE",
            refuse(reasons.TWO_PARTS),
        ),
        ("HEAD COMMA? {NUMBER}", refuse("may be a count or a part's number: put a count before the noun")),
        ("^ (en:ARTICLE|ALL)* {en:DAMAGE|en:RELATED} (?!.* (HEAD|ONE))", refuse("names no part")),
        ("(RANK (HEAD|ONE)?|ONE) {OF ARTICLE? ALL? ARTICLE? .*}", _as_a_set),
        ("^ {OF WORD* HEAD} COMMA", _as_a_set),
        ("{(ALL|ARTICLE|MODIFIER|HAS|DE)* HEAD+ AMONG} .* RANK", _as_a_set),
        ("(?<=HEAD|DE) AMONG | (zh:FROM|zh:AT) (?=.* AMONG)", drop),
        ("(^|NUMBER|COUNT|ONE|ALL|ARTICLE|RANK|HEAD) {OF} (?=.* (CONTENT|ALL))", drop),
        ("(?!WORD|IT|IS|BA|BUT|PAUSE|WANT|ALLOWED) .+", refuse("does not fit into the order")),
    )
    _check_names_a_part(tokens, action, cell)
    kind = sole("shape", having(tokens, Role.SHAPE, Role.SHAPED))
    superlative = sole("superlative", having(tokens, Role.SIZE, Role.WORST))
    defect, without = _condition(tokens)
    task = Task(
        action,
        shape="any" if kind is None or kind in cell.parts else kind,
        name=kind if kind in cell.parts else None,
        defect="defective" if (defect, superlative) == ("any", "most_damaged") else defect,
        without=without,
        color=sole("colour", having(tokens, Role.COLOR)),
        location=sole("location", having(tokens, Role.SIDE, Role.EXTREME, Role.NEAREST, Role.COUNTED)),
        superlative=superlative,
        relation=_relation(tokens, cell),
    )
    if task.superlative == "most_damaged" and task.defect == "clean":
        raise NotUnderstood(f'"{spoken(tokens)}" contradicts itself')
    return counted(task, tokens)


def _two_heads(span: Tokens) -> Tokens:
    return span if having(span, Role.OF, Role.AMONG) else refuse(reasons.TWO_PARTS)(span)


def _as_a_set(span: Tokens) -> Tokens:
    """In "the largest of all the cubes", the plural says nothing about how many to take."""
    if having(span, Role.NUMBER, Role.COUNT):
        return refuse("chooses among a number of parts, which a task cannot")(span)
    return [
        token._replace(is_plural=False)
        for token in span
        if token.role not in (Role.OF, Role.ALL, Role.ARTICLE)
    ]


def _check_names_a_part(tokens: Tokens, action: Action, cell: Cell) -> None:
    points = any(token.meaning == "this" for token in tokens) or having(tokens, Role.IT)
    if spans("SHAPE|MODIFIER|ALL", tokens):
        return
    if points and not having(tokens, Role.NOUN, Role.NUMBER, Role.COUNT):
        raise NotUnderstood(f'"{spoken(tokens)}" {reasons.REMEMBERS}')
    if action not in ("sort", "inspect") and not spans("CONTENT|zh:ARTICLE", tokens):
        kinds = ", ".join([*cell.parts, "cone, cube, cylinder, prism"])
        raise NotUnderstood(f'the instruction names no part: say {kinds} or "part"')


def _condition(tokens: Tokens) -> tuple[Any, Any]:
    stated = [
        token._replace(meaning="defective") if token.meaning == "waste" else token
        for token in having(tokens, Role.CONDITION, Role.OKAY, Role.SCRAP, Role.DAMAGE)
    ]
    if {token.meaning for token in stated} & {"dent", "scratch"}:  # "the defective cube with a dent"
        stated = [token for token in stated if token.meaning != "defective"]
    defect, lacks = sole("condition", stated) or "any", having(tokens, Role.LACK)
    for token in (*stated, *lacks):
        if token.meaning == "unsure":
            raise NotUnderstood(f'"{token.words}": only sorting moves the parts that inspection is unsure of')
        if token.role == Role.LACK and token.meaning == defect:
            raise NotUnderstood(f'"{stated[0].words}" contradicts "{token.words}"')
    for token in having(tokens, Role.ALLOWED):
        kinds = {defect, *(lack.meaning for lack in lacks)} - {"any"}
        if token.meaning not in ("dent", "scratch") or kinds & {"clean", token.meaning}:
            raise NotUnderstood(f'"{token.words}" contradicts the condition, or leaves it open')
    return defect, () if defect == "clean" else tuple(sorted({token.meaning for token in lacks}))


def _relation(tokens: Tokens, cell: Cell) -> Relation | None:
    if (related := sole("relation", having(tokens, Role.RELATED))) is None:
        return None
    kind, words = related
    anchor = described([token._replace(is_plural=False) for token in words], "pick", cell)
    if anchor.count != 1 or anchor.relation:
        raise NotUnderstood(f'"{spoken(list(words))}" must be one part, described by itself')
    return Relation(kind, anchor)
