"""From an instruction to a task. Every word is accounted for, or the instruction is refused."""

import re
from typing import Any, NamedTuple, get_args

from dentpick.cell.config import DEFAULT_CELL, Cell
from dentpick.cell.errors import InputError, NotUnderstood
from dentpick.cell.task import Shape, Task, name_words
from dentpick.policies.lexicon import LEXICON, Lexicon, Role

LONGEST_INSTRUCTION = 500
CONTRACTIONS = {"that's": "that is", "n't": " not"}

# Patterns over the roles' letters. A negation can stand only before what it negates.
CONDITION = "(?:x?c)"
DAMAGE = "(?:(?:wx|w|o)a?d(?:ir)?)"
LOCATION = "(?:t?[if]a?lz?q?|t?q)"
TARGET = f"a?(?:{CONDITION}|[le])*(?:sn?|n)(?:t{CONDITION}|y?{DAMAGE}|{LOCATION})*?"
DESTINATION = "[ij]a?(?:b|lz?q?)"
SENTENCES = [
    re.compile(f"pu?(?P<target>{TARGET}(?:t?ja?lz?)??)u?(?:y*mr?u?(?P<destination>{DESTINATION}))"),
    re.compile(f"pu?(?P<target>{TARGET})u?(?P<destination>ja?b)?"),
    re.compile(f"mu?(?P<target>{TARGET})u?(?P<destination>{DESTINATION})"),
]
OPPOSITES = {"defective": "clean", "clean": "defective"}


class Token(NamedTuple):
    role: Role
    meaning: str
    words: str


def parse(instruction: str, cell: Cell = DEFAULT_CELL) -> Task:
    """`names` are the cell's parts. Raises `NotUnderstood`, naming the words, rather than guess."""
    names = list(cell.parts)
    tokens = _tokenise(instruction, _lexicon_with(names))
    constraints: list[Any] = [token.meaning for token in tokens if token.role == Role.CONSTRAINT]
    tokens = [token for token in tokens if token.role not in (Role.CONSTRAINT, Role.FILLER)]
    while tokens and tokens[-1].role == Role.AND:
        tokens.pop()
    roles = "".join(token.role for token in tokens)
    match = next(filter(None, (sentence.fullmatch(roles) for sentence in SENTENCES)), None)
    if match is None:
        raise NotUnderstood(_explain(tokens, roles, names))
    target = tokens[slice(*match.span("target"))]
    place = _one("place", tokens[slice(*match.span("destination"))], Role.BIN, Role.SIDE)
    if place not in (None, "bin", "left", "right"):
        raise NotUnderstood(f'"{place}" is not a place to put parts: say the bin, the left or the right')
    kind = _one("shape", target, Role.SHAPE)
    return Task(
        action="pick_and_place" if place else "pick",
        shape="any" if kind in (None, *names) else kind,
        name=kind if kind in names else None,
        defect=_condition(target),
        location=_one("location", target, Role.SIDE, Role.EXTREME),
        place=place,
        constraints=tuple(dict.fromkeys([*Task().constraints, *constraints])),
    )


def _lexicon_with(names: list[str]) -> Lexicon:
    for name in names:
        if name_words(name) in LEXICON:
            raise InputError(f'parts.{name}: instructions already use "{name}" for something else: rename it')
    return LEXICON | {name_words(name): (Role.SHAPE, name) for name in names}


def _tokenise(instruction: str, lexicon: Lexicon) -> list[Token]:
    if len(instruction) > LONGEST_INSTRUCTION:
        raise NotUnderstood(f"the instruction is longer than {LONGEST_INSTRUCTION} characters")
    text = instruction.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    for short, full in CONTRACTIONS.items():
        text = text.replace(short, full)
    words = re.findall(r"""[^\s.,;:!?"()_-]+""", text)
    tokens, unknown, start, longest = [], [], 0, max(map(len, lexicon))
    while start < len(words):
        phrases = (tuple(words[start : start + length]) for length in range(longest, 0, -1))
        phrase = next((phrase for phrase in phrases if phrase in lexicon), None)
        if phrase:
            tokens.append(Token(*lexicon[phrase], " ".join(phrase)))
        else:
            unknown.append(words[start])
        start += len(phrase) if phrase else 1
    if unknown:
        raise NotUnderstood("unknown words: " + ", ".join(f'"{word}"' for word in dict.fromkeys(unknown)))
    return tokens


def _one(what: str, tokens: list[Token], *roles: Role) -> Any:
    named = [token for token in tokens if token.role in roles]
    if len({token.meaning for token in named}) > 1:
        raise NotUnderstood(f"more than one {what}: " + " and ".join(f'"{token.words}"' for token in named))
    return named[0].meaning if named else None


def _condition(target: list[Token]) -> Any:
    stated, negation = [], None
    for token in target:
        if token.role in (Role.NOT, Role.WITHOUT):
            negation = token
        elif token.role in (Role.CONDITION, Role.DAMAGE):
            if negation:
                words = f"{negation.words} {token.words}"
                if token.meaning not in OPPOSITES:
                    raise NotUnderstood(
                        f'"{words}" leaves other damage open: say "with no defects" for a clean part'
                    )
                token, negation = Token(token.role, OPPOSITES[token.meaning], words), None
            stated.append(token)
    if {token.meaning for token in stated} & {"dent", "scratch"}:  # "the defective cube with a dent"
        stated = [token for token in stated if token.meaning != "defective"]
    return _one("condition", stated, Role.CONDITION, Role.DAMAGE) or "any"


def _explain(tokens: list[Token], roles: str, names: list[str]) -> str:
    """Name the words at which the sentence stops making sense."""

    def quote(start: int) -> str:
        return '"' + " ".join(token.words for token in tokens[start:]) + '"'

    if not tokens:
        return 'the instruction is empty: say, for example, "put the dented cube in the bin"'
    if roles[0] not in (Role.PICK, Role.PUT):
        return f'{quote(0)} does not start with an action such as "pick" or "put"'
    if not re.search("[sn]", roles):
        return f'{quote(0)} names no part: say {", ".join([*names, *get_args(Shape)])} or "part"'
    if re.fullmatch(f"mu?{TARGET}", roles):
        return f"{quote(0)} does not say where to put it"
    understood = [
        end for end in range(len(roles)) if re.fullmatch(f"[pm]u?{TARGET}(?:{DESTINATION})?", roles[:end])
    ]
    return f"cannot account for {quote(max(understood, default=1))}"
