"""Reads what an instruction says about defects, and binds each negation to what it governs."""

from dentpick.policies.language import reasons
from dentpick.policies.language.roles import (
    Role,
    Token,
    Tokens,
    become,
    drop,
    having,
    meaning,
    merged,
    refuse,
    rewritten,
    where,
)

_DONT_HARM = "[也都我]?[不别](?!是|存在)[^有带]*[碰撞磕划刮蹭擦伤坏花瘪凹破到损]"


def with_conditions_bound(tokens: Tokens) -> Tokens:
    return _with_negations(_with_degrees(_without_interjections(tokens)))


def _without_interjections(tokens: Tokens) -> Tokens:
    # "OK, pick the cube" and its Chinese twin ask for no good part.
    return rewritten(
        tokens,
        ("^ {OKAY DE? PAUSE+} .* (HEAD|ONE|ALL)", drop),
        ("^ {OKAY DE?} (en:VERB|BA|en:ARTICLE|en:WANT)", drop),
        (
            "^ OKAY DE? VERB WORD* HEAD | (COMMA|VERB|GOAL) OKAY $ | ^ en:CONDITION PAUSE VERB",
            refuse('may or may not ask for a good part: say "good part", or leave it out'),
        ),
    )


def _with_degrees(tokens: Tokens) -> Tokens:
    """How many defects, how bad, and which kinds do not matter."""
    return rewritten(
        tokens,
        ("(HAS|NO|NOT) {zh:COUNT|ONE|zh:ARTICLE} DAMAGE (?!NOUN)", _a_defect),
        ("(?<!NOT|NO) HAS? ARTICLE? (DAMAGE|CONDITION) (ONE|DE)? ALLOWED (?=PAUSE|VERB|GOAL|$)", _allowed),
        ("ALLOWED ARTICLE? DAMAGE", _allowed),
        ("zh:ALLOWED", where("都行|都可以", drop)),
        (
            "(HAS|HEAD|IS) COMMA? {(NUMBER|COUNT|ALL) DAMAGE} (?!HEAD)",
            refuse("counts defects, which a task cannot"),
        ),
        (
            "SIZE DAMAGE | SIZE DE DAMAGE (?!HEAD|DE HEAD) | DAMAGE (IS ARTICLE?)? SIZE",
            refuse('ranks defects by size: say "most damaged" or "deepest"'),
        ),
        ("ORDINAL {zh:DEEPEST}", meaning(Role.WORST, "most_damaged")),  # 第二严重
        ("DEEPEST", where("严重|厉害|深", refuse(reasons.UNSEEN))),
        ("{DEEPEST} DE? DAMAGE", where("(?!most).*", become(Role.WORST))),  # "most dents" counts them
        ("{DEEPEST} en:CONDITION", become(Role.WORST)),
        ("DAMAGE {zh:DEEPEST}", become(Role.WORST)),
    )


def _with_negations(tokens: Tokens) -> Tokens:
    """A negation governs the defects listed right after it. Any other is refused."""
    return rewritten(
        tokens,
        # 别拿有划痕的 narrows an order that came before it; alone, it forbids.
        (
            "(PICK|WANT) WORD+ COMMA {UNWANTED} HAS? (DAMAGE|STATE) (OR|PLUS|DAMAGE)* DE $",
            meaning(Role.UNWANTED, ""),
        ),
        # Many words for damage are verbs too: 不要碰红色圆柱 and 不能划伤 say what not to do.
        (
            "{(zh:UNWANTED|zh:NOT) DAMAGE} (?!(OR|PLUS|AND|DAMAGE)* DE)",
            where(_DONT_HARM, refuse(reasons.FORBIDS)),
        ),
        ("zh:UNWANTED DAMAGE (ARTICLE|ALL|COUNT|HEAD|COLOR|SHAPED|RANK|SIDE|IT)", refuse(reasons.FORBIDS)),
        ("(NO|NOT) en:DAMAGE (IT|ARTICLE)", refuse(reasons.FORBIDS)),  # "without scratching it"
        ("UNWANTED", lambda span: refuse(reasons.FORBIDS)(span) if span[0].meaning == "verb" else span),
        (
            "NO ARTICLE DAMAGE AND ARTICLE DAMAGE | NOT STATE AND STATE | (NO|NOT) DAMAGE COMMA DAMAGE",
            refuse("leaves open what is negated"),
        ),
        # "I don't want scratched ones, bin them" is not about the unscratched ones.
        ("^ {UNWANTED WORD+} PAUSE ~GOAL* (PLACING|GOAL)", refuse(reasons.FORBIDS)),
        (
            "^ (PICK|WANT|WORD)+ COMMA {HAS? (DAMAGE|STATE) DE UNWANTED"
            "| DAMAGE (PLUS? DAMAGE)* UNWANTED HAS?} $",
            _lacking,
        ),
        (
            "(NO|NOT|UNWANTED) (HAS|IS)? ARTICLE? DAMAGE ((OR ARTICLE?|AND|PLUS|COMMA OR)? DAMAGE)*",
            _lacking,
        ),
        ("(NOT|UNWANTED) IS? STATE (OR STATE)* | NOT ARTICLE STATE (?=ONE)", _lacking),
        ("(HAS|IS|AND|BUT) {ARTICLE} (DAMAGE|WORST)", drop),
        ("(NOT|NO|UNWANTED) .* VERB | VERB (NOT|NO|UNWANTED) $", refuse(reasons.FORBIDS)),
        ("(NOT|NO|UNWANTED) .*", refuse("negates something other than a defect, which a task cannot")),
        (
            "(?<!STATE|DAMAGE|LACK) {BUT (?!LACK|HAS|STATE (?!HEAD|ONE)|WANT|VERB|ALLOWED) .*}",
            where("but .*", refuse(reasons.EXCEPTS)),
        ),
        ("BUT (ARTICLE|ALL|HEAD|ONE|NUMBER) .*", where("but .*", refuse(reasons.EXCEPTS))),
        (".? OR .?", refuse("leaves a choice: name one")),
    )


def _a_defect(span: Tokens) -> Tokens:
    is_article = span[0].role == Role.ARTICLE or (span[0].is_chinese and span[0].meaning == "1")
    return [] if is_article else [merged(span, Role.NUMBER)]


def _allowed(span: Tokens) -> Tokens:
    return [merged(span, Role.ALLOWED, having(span, Role.DAMAGE, Role.CONDITION)[0].meaning)]


def _lacking(span: Tokens) -> Tokens:
    opposites = {"clean": "defective", "defective": "clean", "waste": "clean"}
    lacks = [
        merged(span, Role.CONDITION, opposites[token.meaning])
        if token.meaning in opposites
        else merged(span, Role.LACK, token.meaning)
        for token in having(span, Role.DAMAGE, Role.CONDITION, Role.OKAY, Role.SCRAP)
    ]
    return [Token(Role.WANT)] * bool(having(span, Role.UNWANTED)) + lacks
