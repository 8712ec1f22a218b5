"""Drops politeness and other words that change nothing, where they truly change nothing."""

from dentpick.cell.errors import NotUnderstood
from dentpick.policies.language import reasons
from dentpick.policies.language.roles import (
    Role,
    Tokens,
    drop,
    having,
    meaning,
    refuse,
    rewritten,
    spans,
    spoken,
    where,
)

_SPEAKERS = "robot|arm|bot|me|here|there|机器人|机械臂|机械手|你|您|我们|这里|这儿|.*[桌台].*"
_NEUTRAL = "明显", "可见", "肉眼可见", "丝毫", "表面", "visibly", "visible", "be", "been", "at all"


def unknown_spans(tokens: Tokens) -> list[slice]:
    return spans("zh:UNKNOWN+ | UNKNOWN", tokens)


def without_asides(tokens: Tokens) -> Tokens:
    """Drops politeness and the like, and refuses words that no task can express."""
    for token in having(tokens, Role.REFUSED):
        raise NotUnderstood(f'"{token.words}" {token.meaning}')
    if unknown := dict.fromkeys(f'"{spoken(tokens[span])}"' for span in unknown_spans(tokens)):
        raise NotUnderstood("unknown words: " + ", ".join(unknown))
    return _without_openers(_without_fillers(tokens))


def _without_fillers(tokens: Tokens) -> Tokens:
    return rewritten(
        tokens,
        ("(?<!ARTICLE|AT|TOWARD|FROM) en:SIDE (FILLER|RELATION|INTO)", _without_emphasis),
        ("(NOT|NO|UNWANTED) (CONSTRAINT|ONLY)", refuse(reasons.FORBIDS)),
        ("{CONSTRAINT} (TOWARD|AT)", where("(do not|without) drop.*", refuse(reasons.FORBIDS))),
        ("NOT FILLER", _negated_aside),
        (
            "(RELATION|NEAREST|FROM|OF) ARTICLE? {FILLER}",
            where(_SPEAKERS, refuse("is not a part, so nothing can be found by it")),
        ),
        (
            "FILLER DE? (zh:SIDE|zh:EXTREME)",
            where("(机器人|机械臂|机械手|你|您).*", refuse("leaves open whose side is meant")),
        ),
        ("FILLER|CONSTRAINT", drop),
        (
            "(HEAD|ONE|IS|THAT|HAS) {.} ARTICLE? (MODIFIER|NOT|NO)+ AND",
            where("both", drop),
        ),  # "both red and dented"
        (
            "^ (?!.* (NOT|NO|LACK)) .* {ONLY (HAS|IS)+ (ARTICLE|COUNT)? (DAMAGE|en:CONDITION)"
            "| (HAS|IS|THAT) (ONLY ARTICLE? (DAMAGE|en:CONDITION)|ARTICLE? DAMAGE ONLY)}",
            _exclusive,
        ),
        ("ONLY", drop),
        ("AREA (?=zh:EXTREME|zh:AT)", where("位置", drop)),  # 位置最靠前的
        ("VERB {zh:POSTPOSITION}", where("上|下", drop)),  # 看下
        ("(?<=VERB) WANT | zh:INTO (?=COMMA|$)", drop),  # 拿来, 放到箱里去
    )


def _without_openers(tokens: Tokens) -> Tokens:
    return rewritten(
        tokens,
        ("(?<=DAMAGE) {ASK} (PAUSE|$)", meaning(Role.ALLOWED, "after")),  # 有划痕可以
        ("ASK zh:NOT $", drop),  # 可以不
        ("^ ASK .* VERB .* {zh:NOT} $", where("不", drop)),  # 能…不 asks politely
        ("(^|PAUSE|OKAY|DE) {ASK+}", drop),
        ("zh:ASK (?=VERB|BA|WANT)", drop),
        ("(?<=COMMA) COMMA+ | ^ PAUSE+ | (PAUSE|BUT)+ $", drop),
        ("(^|PAUSE) {(en:ORDINAL COMMA?|en:SIDE COMMA)} VERB", where("first,?|right,", drop)),
        ("^ {IS} WORD+ (PLACING|SORT|INSPECT)", where("have", drop)),  # "have it put in the bin"
        ("^ {SHAPE} (ARTICLE|ALL) WORD* PLACING", where("can", drop)),  # "can the cube go"
        ("^ {SHAPE} CONTENT .* PLACING", where("can", refuse("may be a verb or a cylinder"))),
        ("(HEAD|MODIFIER ONE|IT) {SHAPE} VERB", where("can", drop)),  # "the red ones can be put"
        ("(^|PAUSE) {en:PUT} VERB", drop),  # "go get"
        ("(^|PAUSE|WANT) {zh:INTO} (VERB|BA|WANT)", drop),  # 去拿
        ("^ IS", refuse(reasons.ASKS)),
    )


def _without_emphasis(span: Tokens) -> Tokens:
    side, after = span
    is_emphasis = after.role == Role.RELATION or after.words in ("now", "away", "into", "here", "there")
    return [after] if side.words == "right" and is_emphasis else span


def _negated_aside(span: Tokens) -> Tokens:
    # "Not now" and "not completely" change the order.
    return span if span[1].words in _NEUTRAL else refuse(reasons.FORBIDS)(span)


def _exclusive(span: Tokens) -> Tokens:
    # "Only scratches" rules out dents, but does not say so.
    if not {"dent", "scratch"} & {token.meaning for token in span}:
        return span
    return refuse('does not say what to rule out: add "no dents" or "no scratches"')(span)
