"""Settles what ambiguous words mean, and binds each negation and relation word to what it governs."""

from dentpick.cell.errors import NotUnderstood
from dentpick.policies.language import reasons
from dentpick.policies.language.roles import (
    Role,
    Token,
    Tokens,
    become,
    drop,
    having,
    merged,
    refuse,
    rewritten,
    spans,
    spoken,
)

SIDE_RELATIONS = {"left": "left_of", "right": "right_of", "front": "in_front_of", "back": "behind"}
DISTANCE_RELATIONS = {"front": "nearest_to", "back": "farthest_from"}
MAYBE_GOOD = 'may or may not ask for a good part: say "good part", or leave it out'
_NEUTRAL = "明显", "可见", "肉眼可见", "丝毫", "表面", "visibly", "visible", "be", "been", "at all"
_CLAUSE_END = "(?=PAUSE|$)"
_VERDICT = "(ARTICLE? (STATE|HAS? DAMAGE|(NOT|NO) HAS? (STATE|DAMAGE)) DE? (NOUN|ONE)?)"
_BOTH = f"{_VERDICT} (AND|PLUS|FROM|OR)? {_VERDICT}"


def without_asides(tokens: Tokens) -> Tokens:
    """Drops politeness and the like, and refuses words that no task can express."""
    for token in having(tokens, Role.REFUSED):
        raise NotUnderstood(f'"{token.words}" {token.meaning}')
    if unknown := dict.fromkeys(f'"{spoken(tokens[span])}"' for span in unknown_spans(tokens)):
        raise NotUnderstood("unknown words: " + ", ".join(unknown))
    return rewritten(
        tokens,
        ("(?<!ARTICLE|AT|TOWARD|FROM) en:SIDE (FILLER|RELATION|INTO)", _without_emphasis),
        ("(NOT|NO|UNWANTED) CONSTRAINT", refuse(reasons.FORBIDS)),
        ("NOT FILLER", _negated_aside),
        ("FILLER|CONSTRAINT", drop),
        (  # "Only scratches" rules out dents, but does not say so.
            "^ (?!.* (NOT|NO|LACK)) .* {ONLY HAS (ARTICLE|COUNT)? DAMAGE"
            "| (HAS|IS|THAT) (ONLY ARTICLE? (DAMAGE|en:CONDITION)|ARTICLE? DAMAGE ONLY)}",
            _exclusive,
        ),
        ("(NOT|NO) ONLY", refuse(reasons.FORBIDS)),
        ("ONLY", drop),
        ("VERB {zh:POSTPOSITION}", lambda span: [] if span[0].words in "上下" else span),  # 看下
        ("(?<=DAMAGE) {ASK} (PAUSE|$)", lambda span: [merged(span, Role.ALLOWED, "after")]),
        ("(^|PAUSE|OKAY|DE) {ASK+}", drop),
        ("zh:ASK (?=VERB|BA|WANT)", drop),
        ("(?<=COMMA) COMMA+ | ^ PAUSE+ | (PAUSE|BUT)+ $", drop),
        ("^ {en:SIDE COMMA} VERB", lambda span: [] if span[0].words == "right" else span),
        ("^ {IS} WORD+ (PLACING|SORT|INSPECT)", lambda span: [] if span[0].words == "have" else span),
        ("^ {en:SHAPE} ARTICLE WORD+ PLACING", lambda span: [] if span[0].words == "can" else span),
        ("^ IS", refuse(reasons.ASKS)),
        (
            "(^|PAUSE) {(en:CONDITION|en:DAMAGE) (ARTICLE|IT|ALL)}",
            refuse(reasons.UNABLE),
        ),
        ("^ en:CONDITION PAUSE VERB", refuse(MAYBE_GOOD)),
        (
            "(^|BA|PICK|COUNT|ALL|ARTICLE) {zh:INSPECT} (NOT HAS? DAMAGE|STATE) (DE|HEAD) .* (VERB|TOWARD)",
            drop,
        ),
        ("PICK (COUNT|ALL|ARTICLE)* {zh:INSPECT} STATE", drop),  # 质检合格的
        (
            "{zh:DISCARD} DE",
            lambda span: [merged(span, Role.CONDITION, "defective")] if "废" in span[0].words else span,
        ),
        ("zh:VERB DE | (ARTICLE|NUMBER) en:VERB MODIFIER* HEAD", refuse(reasons.REMEMBERS)),
        ("(^|PAUSE) {en:PUT} (PICK|TAKE|PLACING|SORT|INSPECT)", drop),  # "go get"
        ("(^|PAUSE|WANT) {zh:INTO} (VERB|BA|WANT)", drop),  # 去拿
        ("(?<=VERB) WANT | zh:INTO (?=COMMA|$)", drop),  # 拿来, 放到箱里去
        ("ARTICLE (?=IS|NO|NOT|en:CONDITION (PAUSE|TOWARD|$))", _relative_pronoun),
    )


def unknown_spans(tokens: Tokens) -> list[slice]:
    return spans("zh:UNKNOWN+ | UNKNOWN", tokens)


def with_phrases_bound(tokens: Tokens) -> Tokens:
    return rewritten(
        _without_criteria(tokens),
        # "Bin the cube", "scrap it".
        ("(^|PAUSE) {en:SCRAP|en:CONTAINER} (ARTICLE|IT|ALL|NUMBER|ONE|CONDITION|LACK|RANK)", _discarding),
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
        (
            "(HEAD|ONE) {FOR} ARTICLE",
            lambda span: [merged(span, Role.RELATION, "next_to")] if span[0].words == "by" else span,
        ),
        ("QUALITY (?=STATE|HAS|NOT|WORST)", drop),
        ("(HEAD|ONE|THAT) ARTICLE? {en:NEAREST (TO|FROM|(?=ARTICLE))} WORD* (HEAD|ONE)", _distance_relation),
        ("PICK WORD*? {en:NEAREST WORD* (HEAD|ONE) (TO|FROM)} WORD* (HEAD|ONE)", _split_distance_relation),
        # The cube "that was put" on the cone.
        ("^ (PICK|BA|INSPECT|ARTICLE|ALL|COUNT)+ {zh:PUT} AT (WORD|POSTPOSITION)* DE WORD* HEAD", drop),
    )


def with_conditions_bound(tokens: Tokens) -> Tokens:
    return rewritten(
        tokens,
        ("^ {OKAY DE? PAUSE+} .* (HEAD|ONE|ALL)", drop),
        ("^ {OKAY DE?} (en:VERB|BA|en:ARTICLE|en:WANT)", drop),
        (
            "^ OKAY DE? VERB WORD* HEAD | (COMMA|VERB|GOAL) OKAY $",
            refuse(MAYBE_GOOD),
        ),
        ("(HAS|NO|NOT) {zh:COUNT|ONE|zh:ARTICLE} DAMAGE (?!NOUN)", _a_defect),
        ("(?<!NOT|NO) HAS? ARTICLE? (DAMAGE|CONDITION) (ONE|DE)? ALLOWED (?=PAUSE|VERB|GOAL|$)", _allowed),
        ("ALLOWED ARTICLE? DAMAGE", _allowed),
        ("zh:ALLOWED", lambda span: [] if span[0].words in ("都行", "都可以") else span),
        (
            "(HAS|HEAD|IS) COMMA? {(NUMBER|COUNT|ALL) DAMAGE} (?!HEAD)",
            refuse("counts defects, which a task cannot"),
        ),
        (
            "SIZE DAMAGE | SIZE DE DAMAGE (?!HEAD|DE HEAD) | DAMAGE (IS ARTICLE?)? SIZE",
            refuse('ranks defects by size: say "most damaged" or "deepest"'),
        ),
        ("{DEEPEST} DE? DAMAGE", lambda span: span if span[0].words == "most" else become(Role.WORST)(span)),
        ("{DEEPEST} en:CONDITION", become(Role.WORST)),
        ("DAMAGE {zh:DEEPEST}", become(Role.WORST)),
        ("NO ARTICLE DAMAGE AND ARTICLE DAMAGE | NOT STATE AND STATE", refuse("leaves open what is negated")),
        # "I don't want scratched ones, bin them" is not about the unscratched ones.
        ("^ {UNWANTED WORD+} PAUSE ~GOAL* (PLACING|GOAL)", refuse(reasons.FORBIDS)),
        ("^ (PICK|WANT|WORD)+ COMMA {HAS? (DAMAGE|STATE) DE UNWANTED} $", _lacking),
        (
            "(NO|NOT|UNWANTED) (HAS|IS)? ARTICLE? DAMAGE ((OR ARTICLE?|AND|PLUS|COMMA OR)? DAMAGE)*",
            _lacking,
        ),
        ("(NOT|UNWANTED) IS? STATE (OR STATE)* | NOT ARTICLE STATE (?=ONE)", _lacking),
        ("(HAS|IS|AND|BUT) {ARTICLE} (DAMAGE|WORST)", drop),
        ("(NOT|NO|UNWANTED) .* VERB | VERB (NOT|NO|UNWANTED) $", refuse(reasons.FORBIDS)),
        ("(NOT|NO|UNWANTED) .*", refuse("negates something other than a defect, which a task cannot")),
        (".? OR .?", refuse("leaves a choice: name one")),
    )


def _without_criteria(tokens: Tokens) -> Tokens:
    """Looking for dents and sorting into good and bad is what inspecting and sorting do anyway."""
    if having(tokens, Role.SORT):
        tokens = rewritten(
            tokens,
            (f"(FOR|INTO) {_BOTH} (AREA|CONTAINER)? (?=SORT|BA|PAUSE|$)", _both_verdicts),
            (f"(?<!TOWARD|AT) {_BOTH} (?=SORT|BA|PAUSE|$)", _both_verdicts),
            ("FOR (QUALITY|DAMAGE|STATE)+ (?!HEAD|DE|ONE)", drop),
        )
    if having(tokens, Role.INSPECT):
        flaws = "(STATE|DAMAGE|QUALITY)"
        tokens = rewritten(
            tokens,
            (
                f"POSTPOSITION? FOR HAS? ARTICLE? {flaws} ((AND|OR|PLUS)? {flaws})* zh:NOUN? {_CLAUSE_END}",
                drop,
            ),
            (f"HEAD {{POSTPOSITION? (DE|HAS)? (zh:DAMAGE PLUS?)+ QUALITY?}} {_CLAUSE_END}", drop),
            ("(HEAD|BA|ALL) {DAMAGE} zh:INSPECT", drop),
            (f"(HEAD|ONE|IT) {{IS ARTICLE? {flaws} (OR (NOT|{flaws}))* | ALLOWED}} $", drop),
            ("(HEAD|ONE) IS .* | zh:HEAD (NOT|STATE) (HAS|STATE|DAMAGE)* $", refuse(reasons.ASKS)),
        )
    return rewritten(tokens, ("DE? QUALITY", drop)) if having(tokens, Role.SORT, Role.INSPECT) else tokens


def _both_verdicts(span: Tokens) -> Tokens:
    verdicts = having(with_conditions_bound(having(span, *_VERDICT_ROLES)), *_VERDICT_ROLES)
    if {token.meaning for token in verdicts} != {"clean", "defective"}:
        return span
    return [] if span[0].role in (Role.FOR, Role.INTO) else [merged(span, Role.ALL)]


_VERDICT_ROLES = Role.CONDITION, Role.OKAY, Role.SCRAP, Role.DAMAGE, Role.NOT, Role.NO, Role.HAS


def _without_emphasis(span: Tokens) -> Tokens:
    side, after = span
    is_emphasis = after.role == Role.RELATION or after.words in ("now", "away", "into", "here", "there")
    return [after] if side.words == "right" and is_emphasis else span


def _negated_aside(span: Tokens) -> Tokens:
    """ "Not now", "not only" and "not completely" all change the order."""
    return span if span[1].words in _NEUTRAL else refuse(reasons.FORBIDS)(span)


def _relative_pronoun(span: Tokens) -> Tokens:
    return [merged(span, Role.THAT)] if span[0].words == "that" else span


def _discarding(span: Tokens) -> Tokens:
    return [merged(span, Role.DISCARD)] if span[0].words == "bin" or span[0].role == Role.SCRAP else span


def _farthest_out(span: Tokens) -> Tokens:
    """ "Farthest left" and "closest to the left" are both the leftmost."""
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


def _a_defect(span: Tokens) -> Tokens:
    is_article = span[0].role == Role.ARTICLE or (span[0].is_chinese and span[0].meaning == "1")
    return [] if is_article else [merged(span, Role.NUMBER)]


def _allowed(span: Tokens) -> Tokens:
    return [merged(span, Role.ALLOWED, having(span, Role.DAMAGE, Role.CONDITION)[0].meaning)]


def _exclusive(span: Tokens) -> Tokens:
    if not {"dent", "scratch"} & {token.meaning for token in span}:
        return span
    return refuse('does not say what to rule out: add "no dents" or "no scratches"')(span)


def _lacking(span: Tokens) -> Tokens:
    opposites = {"clean": "defective", "defective": "clean", "waste": "clean"}
    lacks = [
        merged(span, Role.CONDITION, opposites[token.meaning])
        if token.meaning in opposites
        else merged(span, Role.LACK, token.meaning)
        for token in having(span, Role.DAMAGE, Role.CONDITION, Role.OKAY, Role.SCRAP)
    ]
    return [Token(Role.WANT)] * bool(having(span, Role.UNWANTED)) + lacks
