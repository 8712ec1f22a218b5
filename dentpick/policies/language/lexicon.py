"""Both languages' phrases in one table, and the splitting of a text into them."""

import itertools
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from dentpick.cell.errors import InputError, NotUnderstood
from dentpick.cell.task import ordinal_words
from dentpick.policies.language import chinese, english
from dentpick.policies.language.roles import Role, Token, Tokens

LONGEST_INSTRUCTION = 500
Units = tuple[str, ...]  # English words, numbers, Chinese characters and punctuation
Lexicon = dict[Units, tuple[Token, ...]]

_CHARACTERS = str.maketrans(
    dict(zip(chinese.TRADITIONAL[::2], chinese.TRADITIONAL[1::2], strict=True))
    | {"’": "'", "‘": "'", "×": "x", "—": ",", "–": ","}
    | dict.fromkeys("→⇒➡➔➜⟶", ">")
    | dict.fromkeys('"“”「」『』【】[]_~`*\ufe0f', " ")
)
_HAN = "\u3400-\u9fff"
_UNIT = re.compile(rf"(?<![^\W{_HAN}])-\d+|\d+(?:[.,-]\d+)*(?:st\b|nd\b|rd\b|th\b)?|[^\W\d{_HAN}]+|[^\s'-]")
# A part's name may take over any other phrase, but without these, orders would be misread.
_RESERVED = {Role.NOT, Role.NO, Role.CONDITION, Role.DAMAGE, Role.SIDE, Role.ARTICLE, Role.ALL, Role.COLOR}


def units(text: str) -> Units:
    text = unicodedata.normalize("NFKC", text).casefold().translate(_CHARACTERS)
    for short, full in english.CONTRACTIONS.items():
        text = re.sub(short, full, text)
    return tuple(_UNIT.findall(re.sub(r"\s-+\s", ",", re.sub("[-=]*>+", ">", text))))


def _spellings(phrases: str) -> Iterator[Units]:
    for phrase in phrases.split(", "):
        for words in itertools.product(*(word.split("|") for word in phrase.split())):
            yield tuple(_UNIT.findall(" ".join(words)))


def _token(role: Role, meaning: str, phrase: Units, is_plural: bool = False) -> Token:
    is_chinese = not "".join(phrase).isascii()
    return Token(role, meaning, ("" if is_chinese else " ").join(phrase), is_chinese, is_plural)


def _noun(role: Role, meaning: str, phrase: Units) -> Lexicon:
    *first, last = phrase
    plurals = [(*first, ending) for ending in (last + "s", last + "es", re.sub("y$", "ies", last))]
    return {each: (_token(role, meaning, each, each != phrase),) for each in (*plurals, phrase)}


def _numerals() -> Iterator[tuple[Role, str, str]]:
    small, tens, digits = ["", *english.SMALL_NUMBERS.split()], english.TENS.split(), ["", *chinese.DIGITS]
    for number in range(1, 100):
        ten, one = divmod(number, 10)
        word = small[number] if number < 20 else f"{tens[ten - 2]} {small[one]}"
        han = (digits[ten] * (ten > 1) + "十") * (ten > 0) + digits[one] + "|两" * (number == 2)
        yield Role.NUMBER, str(number), f"{number}, {word}"
        yield Role.COUNT, str(number), f"{han}|{number} {chinese.MEASURES}, x {number}, {number} x|pcs|pc"
        yield Role.ORDINAL, str(number), f"第 {han}|{number} {chinese.MEASURES}|, {ordinal_words(number)}"
    for number, word in enumerate(english.ORDINALS.split(), 1):
        yield Role.ORDINAL, str(number), word


def _built_in() -> Lexicon:
    listed = (
        (role, meaning, phrases)
        for language in (english, chinese)
        for role, meanings in language.PHRASES.items()
        for meaning, phrases in meanings.items()
    )
    lexicon: Lexicon = {
        phrase: (_token(role, meaning, phrase),)
        for role, meaning, phrases in (*_numerals(), *listed, (Role.COMMA, "", ","))
        for phrase in _spellings(phrases)
    }
    lexicon["ones",] = (Token(Role.ONE, "", "ones", is_plural=True),)
    for role, meanings in english.NOUNS.items():
        for meaning, phrases in meanings.items():
            for phrase in _spellings(phrases):
                lexicon |= _noun(role, meaning, phrase)
    for full, phrases in (english.COMPOUNDS | chinese.COMPOUNDS).items():
        first, *rest = (lexicon[tuple(_UNIT.findall(word))][0] for word in full.split())
        for phrase in _spellings(phrases):
            words = _token(first.role, "", phrase).words
            lexicon[phrase] = (first._replace(words=words), *(token._replace(words="") for token in rest))
    return lexicon


LEXICON = _built_in()
_LONGEST_PHRASE = max(map(len, LEXICON))


@lru_cache(maxsize=8)
def _lexicon_with(parts: tuple[str, ...], places: tuple[str, ...]) -> Lexicon:
    lexicon = dict(LEXICON)
    for name in parts:
        if (known := LEXICON.get(units(name))) and (known[0].role in _RESERVED or name.casefold() in places):
            raise InputError(f'parts.{name}: instructions already use "{name}" for something else: rename it')
        lexicon |= _noun(Role.SHAPE, name, units(name))
    # Where there are parts named "pin" and "pins", "pins" is no plural.
    return lexicon | {units(name): (_token(Role.SHAPE, name, units(name)),) for name in parts}


def tokenise(text: str, parts: tuple[str, ...], places: tuple[str, ...]) -> Tokens:
    """The split with the fewest unknown words, and then with the fewest phrases."""
    if len(text) > LONGEST_INSTRUCTION:
        raise NotUnderstood(f"the instruction is longer than {LONGEST_INSTRUCTION} characters")
    lexicon, said = _lexicon_with(parts, places), units(text)
    longest = max([_LONGEST_PHRASE, *map(len, parts)])
    best: dict[int, tuple[int, tuple[Token, ...]]] = {len(said): (0, ())}
    for start in reversed(range(len(said))):
        options = [
            (best[end][0] + 1, lexicon[said[start:end]] + best[end][1])
            for end in range(min(start + longest, len(said)), start, -1)
            if said[start:end] in lexicon
        ]
        unknown = _token(Role.UNKNOWN, "", said[start : start + 1])
        options.append((best[start + 1][0] + len(said) + 1, (unknown, *best[start + 1][1])))
        best[start] = min(options, key=lambda option: option[0])
    return list(best[0][1])
