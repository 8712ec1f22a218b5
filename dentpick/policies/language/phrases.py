"""Settles what ambiguous words mean, and joins the words of sides and relations."""

from dentpick.policies.language import reasons
from dentpick.policies.language.criteria import without_criteria
from dentpick.policies.language.roles import (
    Role,
    Token,
    Tokens,
    drop,
    meaning,
    merged,
    refuse,
    rewritten,
    where,
)

SIDE_RELATIONS = {"left": "left_of", "right": "right_of", "front": "in_front_of", "back": "behind"}
DISTANCE_RELATIONS = {"front": "nearest_to", "back": "farthest_from"}


def with_phrases_bound(tokens: Tokens) -> Tokens:
    return rewritten(
        without_criteria(_with_verbs_settled(tokens)),
        # "Bin the cube", "scrap it".
        ("(^|PAUSE) {en:SCRAP|en:CONTAINER} (ARTICLE|IT|ALL|NUMBER|ONE|CONDITION|LACK|RANK)", _discarding),
        ("^ OKAY? {en:SCRAP|en:CONTAINER} NOUN (IS|THAT|HAS|CONDITION)", _discarding),
        ("^ OKAY {en:SCRAP|en:CONTAINER} (ARTICLE|ALL)", _discarding),
        ("^ {en:CONTAINER} WORD+ $", _discarding),
        (
            "zh:SIDE DE? AREA | (SIDE|EXTREME) AREA",
            lambda span: [merged(span, span[0].role, span[0].meaning)],
        ),
        ("NEAREST (TO|AT)? ARTICLE? SIDE (?!OF)", _farthest_out),
        ("RELATION ARTICLE? SIDE (?=PAUSE|TOWARD|AT|VERB|DE|$)", _near_a_side),
        ("(TO|AT)? ARTICLE? en:SIDE OF", _side_relation),
        ("NEAREST WORD* {VIEWER}", drop),
        ("{VIEWER} ORDINAL? NEAREST", drop),
        ("(HEAD|ONE) {FOR} ARTICLE", where("by", meaning(Role.RELATION, "next_to"))),
        ("QUALITY (?=STATE|HAS|NOT|WORST)", drop),
        ("(HEAD|ONE|THAT) ARTICLE? {en:NEAREST (TO|FROM|(?=ARTICLE))} WORD* (HEAD|ONE)", _distance_relation),
        ("PICK WORD*? {en:NEAREST WORD* (HEAD|ONE) (TO|FROM)} WORD* (HEAD|ONE)", _split_distance_relation),
        # The cube "that was put" on the cone.
        ("^ (PICK|BA|INSPECT|ARTICLE|ALL|COUNT)+ {zh:PUT} AT (WORD|POSTPOSITION)* DE WORD* HEAD", drop),
    )


def _with_verbs_settled(tokens: Tokens) -> Tokens:
    """Tells adjectives used as verbs, and verbs used as adjectives."""
    return rewritten(
        tokens,
        ("(^|PAUSE) {(en:CONDITION|en:DAMAGE) (ARTICLE|IT|ALL)}", refuse(reasons.UNABLE)),  # "clean the cube"
        # 质检合格的 is a good part, and 报废的 a defective one.
        (
            "(^|BA|PICK|COUNT|ALL|ARTICLE) {zh:INSPECT IS?} (NOT HAS? DAMAGE|STATE) (DE|HEAD)"
            ".* (VERB|TOWARD)",
            drop,
        ),
        ("PICK (COUNT|ALL|ARTICLE)* {zh:INSPECT IS?} STATE", drop),
        ("{zh:DISCARD} DE", where(".*废.*", meaning(Role.CONDITION, "defective"))),
        ("zh:VERB DE | (ARTICLE|NUMBER) en:VERB MODIFIER* HEAD", refuse(reasons.REMEMBERS)),
        ("(HEAD|ONE) {ARTICLE} (?!HEAD|ONE)", where("that", meaning(Role.THAT, ""))),
    )


def _discarding(span: Tokens) -> Tokens:
    return [merged(span, Role.DISCARD)] if span[0].words == "bin" or span[0].role == Role.SCRAP else span


def _farthest_out(span: Tokens) -> Tokens:
    # "Farthest left" and "closest to the left" are both the leftmost.
    is_far, side = span[0].meaning == "back", span[-1].meaning
    is_extreme = side != "center" if is_far else len(span) > 2
    return [merged(span, Role.EXTREME, side)] if is_extreme else span


def _near_a_side(span: Tokens) -> Tokens:
    return (
        [Token(Role.FROM), merged(span, Role.SIDE, span[-1].meaning)]
        if span[0].meaning == "next_to"
        else span
    )


def _side_relation(span: Tokens) -> Tokens:
    kind = SIDE_RELATIONS.get(span[-2].meaning)
    return (
        [merged(span, Role.RELATION, kind)] if kind else refuse("is no relation that a task can hold")(span)
    )


def _distance_relation(span: Tokens) -> Tokens:
    return [merged(span, Role.RELATION, DISTANCE_RELATIONS[span[0].meaning])]


def _split_distance_relation(span: Tokens) -> Tokens:
    return [*span[1:-1], *_distance_relation([span[0], span[-1]])]
