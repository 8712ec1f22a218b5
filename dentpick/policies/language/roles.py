"""What a phrase does in an instruction, and patterns over a sentence's roles."""

import re
from collections.abc import Callable
from enum import IntEnum, auto
from functools import cache
from typing import Any, NamedTuple

from dentpick.cell.errors import NotUnderstood


class Role(IntEnum):
    PICK = auto()
    TAKE = auto()  # picks, but "take it to the left" names a place
    PUT = auto()
    MOVE = auto()  # puts, but "move it on the left" names no place
    THROW = auto()  # into the bin, unless a place is named
    DISCARD = auto()
    SORT = auto()
    INSPECT = auto()
    WANT = auto()  # picks, if there is no other verb
    SHAPE = auto()
    SHAPED = auto()  # an adjective
    NOUN = auto()  # names no shape
    ONE = auto()
    IT = auto()
    ARTICLE = auto()
    ALL = auto()
    NUMBER = auto()
    COUNT = auto()  # a number with its measure word
    ORDINAL = auto()
    COLOR = auto()
    CONDITION = auto()
    OKAY = auto()  # a condition, or an interjection
    SCRAP = auto()  # a condition, a place or a verb
    DAMAGE = auto()  # a noun
    LACK = auto()
    ALLOWED = auto()  # "scratches are fine"
    SIZE = auto()
    WORST = auto()
    DEEPEST = auto()
    NOT = auto()
    NO = auto()  # negates nouns only: "no dented parts in the tray" forbids something
    UNWANTED = auto()
    HAS = auto()
    IS = auto()
    THAT = auto()
    DE = auto()  # 的
    BA = auto()  # 把
    SIDE = auto()
    EXTREME = auto()
    COUNTED = auto()  # from a side, so it needs an ordinal
    NEAREST = auto()  # or farthest
    VIEWER = auto()
    RELATION = auto()  # before its anchor
    POSTPOSITION = auto()  # after its anchor
    RELATED = auto()  # a relation with its anchor
    AT = auto()
    TO = auto()
    INTO = auto()
    FROM = auto()
    OF = auto()
    AMONG = auto()  # or inside
    AREA = auto()
    CONTAINER = auto()
    PLACE = auto()
    DESTINATION = auto()
    INSIDE = auto()  # "in the bin": a destination only if the verb puts
    FOR = auto()  # what to inspect for, or sort by
    QUALITY = auto()
    AND = auto()
    PLUS = auto()  # 和 joins things, never two attributes of one
    BUT = auto()
    THEN = auto()
    OR = auto()
    COMMA = auto()
    ASK = auto()  # means nothing at the start of a clause
    ONLY = auto()
    CONSTRAINT = auto()
    FILLER = auto()
    REFUSED = auto()  # its meaning is the reason
    UNKNOWN = auto()


class Token(NamedTuple):
    role: Role
    meaning: Any = ""
    words: str = ""
    is_chinese: bool = False
    is_plural: bool = False


Tokens = list[Token]
Rewrite = Callable[[Tokens], Tokens]

CLASSES = {
    "PLACING": "PUT MOVE THROW DISCARD",
    "VERB": "PICK TAKE PLACING SORT INSPECT",
    "HEAD": "SHAPE NOUN",
    "STATE": "CONDITION OKAY SCRAP",
    "RANK": "SIZE WORST EXTREME NEAREST ORDINAL",
    "MODIFIER": "STATE DAMAGE LACK COLOR SHAPED RANK SIDE COUNTED RELATED",
    "CONTENT": "HEAD MODIFIER ONE NUMBER COUNT",
    "WORD": "CONTENT ARTICLE ALL HAS THAT DE",  # of a description
    "GOAL": "DESTINATION INSIDE",
    "TOWARD": "TO INTO",
    "PAUSE": "COMMA AND THEN",
}


def _letter(role: Role, is_chinese: bool) -> str:
    return chr(0xE000 + 2 * role + is_chinese)


def _letters(name: str, language: str | None) -> str:
    if name in CLASSES:
        return "".join(_letters(member, language) for member in CLASSES[name].split())
    return "".join(_letter(Role[name], each == "zh") for each in ([language] if language else ["en", "zh"]))


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    def letters(name: re.Match[str]) -> str:
        return f"[{'^' * bool(name[1])}{_letters(name[3], name[2])}]"

    expression = re.sub(r"(~)?(?:(en|zh):)?([A-Z]+)", letters, pattern).replace(" ", "")
    marked = expression if "{" in expression else f"{{{expression}}}"
    return re.compile(marked.replace("{", "(?P<span>").replace("}", ")"))


def spans(pattern: str, tokens: Tokens) -> list[slice]:
    """Where a regular expression over the names of roles and classes matches.

    `zh:SIDE` is a Chinese side and `~VERB` anything but a verb. Braces mark the span, if not all of it.
    """
    letters = "".join([_letter(token.role, token.is_chinese) for token in tokens])
    return [slice(*match.span("span")) for match in _compiled(pattern).finditer(letters)]


def rewritten(tokens: Tokens, *rules: tuple[str, Rewrite]) -> Tokens:
    tokens = list(tokens)
    for pattern, rewrite in rules:
        for span in reversed(spans(pattern, tokens)):
            tokens[span] = rewrite(tokens[span])
    return tokens


def having(tokens: Tokens, *roles: Role) -> Tokens:
    return [token for token in tokens if token.role in roles]


def sole(what: str, tokens: Tokens) -> Any:
    """The meaning that they all have, or None if there are none."""
    if len({token.meaning for token in tokens}) > 1:
        raise NotUnderstood(f"more than one {what}: " + " and ".join(f'"{token.words}"' for token in tokens))
    return tokens[0].meaning if tokens else None


def merged(tokens: Tokens, role: Role, meaning: Any = "") -> Token:
    return Token(role, meaning, spoken(tokens), tokens[-1].is_chinese)


def become(role: Role, meaning_of: Role | None = None) -> Rewrite:
    """One token for the span, meaning what its token of that role does, or else its last."""
    return lambda span: [merged(span, role, (having(span, meaning_of) if meaning_of else span)[-1].meaning)]


def meaning(role: Role, value: str) -> Rewrite:
    return lambda span: [merged(span, role, value)]


def where(words: str, rewrite: Rewrite) -> Rewrite:
    """Only for a span whose words match that regular expression."""
    return lambda span: rewrite(span) if re.fullmatch(words, spoken(span)) else span


def drop(_: Tokens) -> Tokens:
    return []


def refuse(reason: str) -> Rewrite:
    def rewrite(span: Tokens) -> Tokens:
        raise NotUnderstood(f'"{spoken(span)}" {reason}')

    return rewrite


def spoken(tokens: Tokens) -> str:
    text = " ".join(token.words for token in tokens if token.words)
    return re.sub(r"(?<=[^\x00-\x7f]) (?=[^\x00-\x7f])| (?=,)", "", text)
