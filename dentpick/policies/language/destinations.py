"""Finds the words that say where parts go, and tells them from those that say where a part is."""

from functools import partial

from dentpick.cell.config import Cell
from dentpick.cell.errors import NotUnderstood
from dentpick.policies.language.lexicon import units
from dentpick.policies.language.roles import (
    Role,
    Token,
    Tokens,
    become,
    having,
    merged,
    refuse,
    rewritten,
    spans,
    spoken,
    where,
)

_LEAD = "(TOWARD|AT|zh:PLACING)"
_HOLDER = "(CONTAINER|AREA)"
_LABEL = "(PLACE|STATE|DAMAGE)"
_SIDE = "ARTICLE? (SIDE|EXTREME)"


def with_named_places(tokens: Tokens, cell: Cell) -> Tokens:
    """A name counts only after a word such as "to", so that a place may be called "good" or "red"."""
    names = {units(name): name for name in cell.places}
    longest = max(map(len, names))
    tokens = list(tokens)
    for lead in reversed(spans(f"{_LEAD} FILLER* ARTICLE?", tokens)):
        for start in range(lead.start + 1, lead.stop + 1):
            for end in range(min(start + longest, len(tokens)), start, -1):
                span = tokens[start:end]
                name = names.get(units(spoken(span)))
                if (
                    name
                    and not spans("^ (SIDE|PLACE) $", span)
                    and not spans("^ STATE (AND|OR) STATE", tokens[start:])
                ):
                    tokens[start:end] = [merged(span, Role.PLACE, name)]
                    break
    return tokens


def with_destinations(tokens: Tokens, cell: Cell) -> Tokens:
    place = partial(_place, cell=cell)
    tokens = rewritten(
        tokens,
        (
            "(OF|RELATION|AT) ARTICLE CONTAINER",
            where("(?!in|at).* box", refuse("may be a part or the bin: say prism, or bin")),
        ),
        # 托盘里放四个正方体 names its place first.
        (
            f"^ {{}} {_LABEL}? NOUN? SCRAP? {_HOLDER} (AMONG|POSTPOSITION) zh:PUT COUNT",
            lambda _: [Token(Role.INTO)],
        ),
        # "Dented cube: bin".
        (f"^ {{}} ({_LABEL} NOUN?)? CONTAINER COMMA ~VERB* $", lambda _: [Token(Role.INTO)]),
        (f"^ ~VERB* (HEAD|ONE|DE|ALL) {{COMMA}} ({_LABEL} NOUN?)? {_HOLDER} $", become(Role.INTO)),
        (f"^ WORD* (HEAD|ONE|DE) {{}} {_LABEL} NOUN? {_HOLDER} $", lambda _: [Token(Role.INTO)]),
        ("PLACING ~VERB* (HEAD|ONE|IT) {en:HAS} ARTICLE STATE (NOUN|ONE) $", become(Role.INTO)),
        (f"(?<={_LEAD}) ARTICLE? {{{_HOLDER} FOR ARTICLE? STATE (NOUN|ONE)?}}", place),
        (f"(?<={_LEAD}) ARTICLE? {{({_LABEL} NOUN? DE?)? SCRAP? (PLACE|{_HOLDER}) {_HOLDER}?}}", place),
        ("(?<=TOWARD|en:AT) ARTICLE? {(STATE|PLACE) NOUN?} (?=PAUSE|AMONG|$)", place),
        ("(?<=INTO) ARTICLE {(STATE|PLACE) ONE} $", place),
        ("PLACE {AMONG|POSTPOSITION}", lambda span: [] if span[0].meaning in ("", "on_top_of") else span),
        ("TOWARD ARTICLE? PLACE (?!DE|AMONG|POSTPOSITION)", become(Role.DESTINATION, Role.PLACE)),
        (
            "(?<=zh:PLACING) AT? ARTICLE? PLACE (?!DE|AMONG|POSTPOSITION)",
            become(Role.DESTINATION, Role.PLACE),
        ),
        ("en:AT ARTICLE? PLACE", become(Role.INSIDE)),
        (f"(INTO|(?<=zh:PLACING) (AT|TO)?) {_SIDE} (?=PAUSE|VERB|$)", become(Role.DESTINATION)),
        ("CONTAINER", _box),
    )
    if not spans("GOAL", tokens):
        tokens = rewritten(
            tokens,
            (
                f"(en:PUT ~VERB* RELATION|(PICK|TAKE|WANT) WORD+ (?=PUT)) (WORD+|PUT) {{AT {_SIDE}}} $",
                refuse('may be where a part is or where it goes: say "to" for the place'),
            ),
            (f"(^|PLACING|TAKE) ~VERB* {{TO {_SIDE}}} $", become(Role.DESTINATION)),
            (f"en:PUT ~VERB* {{AT {_SIDE}}} $", become(Role.DESTINATION)),
            ("(PUT|MOVE) ~VERB* (HEAD|ONE|IT) {en:SIDE} $", become(Role.DESTINATION)),
            (
                f"en:THROW WORD* {{AT {_SIDE}|RELATION WORD+}} $",
                refuse("may be where it is or where it goes"),
            ),
        )
    for token in having(tokens, Role.DESTINATION, Role.INSIDE):
        _checked(token.meaning, [token], cell)
    return rewritten(
        tokens,
        # "The parts left", "put it back".
        (
            "(HEAD|ONE|IT|IS|THAT) en:SIDE (?!HEAD|MODIFIER|ONE) | VERB en:SIDE ARTICLE",
            refuse("is unclear about the side"),
        ),
        (f"(en:AT|TO|en:FROM) {_SIDE} | (zh:AT|zh:FROM) (SIDE|EXTREME|COUNTED)", _located),
        ("AT ARTICLE? WORD*? (HEAD|ONE)", _resting_on),
    )


def discard_place(tokens: Tokens, cell: Cell) -> str:
    return _checked("bin" if "bin" in cell.places else cell.sorting.defective, tokens, cell)


def _place(span: Tokens, cell: Cell) -> Tokens:
    labels = having(span, Role.PLACE, Role.CONDITION, Role.OKAY, Role.SCRAP, Role.DAMAGE)
    names = {
        token.meaning
        if token.role == Role.PLACE
        else discard_place(span, cell)
        if token.meaning == "waste"
        else getattr(cell.sorting, token.meaning)
        # In "good bin", "bin" is only the noun.
        for token in (labels[:1] if labels[1:] and labels[-1].role == Role.PLACE else labels)
    }
    holder = span[-1].meaning if span[-1].role == Role.CONTAINER else None
    if not labels and holder == "tray":
        names = {name for name, place in cell.places.items() if place.slots}
    elif not labels and holder:
        bins = {name for name, place in cell.places.items() if place.wall_height and not place.slots}
        names = {"bin"} if "bin" in cell.places else bins
    return [merged(span, Role.PLACE, _checked(names.pop() if len(names) == 1 else None, span, cell))]


def _checked(name: str | None, span: Tokens, cell: Cell) -> str:
    if name is None or name not in cell.places:
        raise NotUnderstood(
            f'"{spoken(span)}" is not one of the places to put parts: {", ".join(cell.places)}'
        )
    return name


def _box(span: Tokens) -> Tokens:
    """A box that nothing is put in is a part."""
    return [merged(span, Role.SHAPE, "prism")] if span[0].meaning == "box" else span


def _located(span: Tokens) -> Tokens:
    return [merged(span, span[-1].role, span[-1].meaning)]


def _resting_on(span: Tokens) -> Tokens:
    return [merged(span[:1], Role.RELATION, "on_top_of"), *span[1:]] if span[0].meaning == "on" else span
