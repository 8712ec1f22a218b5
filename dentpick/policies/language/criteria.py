"""Drops "for dents" and "into good and bad", which inspecting and sorting do anyway."""

from dentpick.policies.language import reasons
from dentpick.policies.language.conditions import with_conditions_bound
from dentpick.policies.language.roles import (
    Role,
    Tokens,
    drop,
    having,
    merged,
    refuse,
    rewritten,
)

_CLAUSE_END = "(?=PAUSE|$)"
_VERDICT = "(ARTICLE? (STATE|HAS? DAMAGE|(NOT|NO) HAS? (STATE|DAMAGE)) DE? (NOUN|ONE)?)"
_BOTH = f"{_VERDICT} (AND|PLUS|FROM|OR)? {_VERDICT}"
_VERDICT_ROLES = Role.CONDITION, Role.OKAY, Role.SCRAP, Role.DAMAGE, Role.NOT, Role.NO, Role.HAS


def without_criteria(tokens: Tokens) -> Tokens:
    if having(tokens, Role.SORT):
        tokens = rewritten(
            tokens,
            (f"(FOR|INTO) {_BOTH} (AREA|CONTAINER)? (?=SORT|BA|PAUSE|$)", _both_verdicts),
            (f"(?<!TOWARD|AT) {_BOTH} (?=SORT|BA|PAUSE|$)", _both_verdicts),
            ("FOR+ (QUALITY|DAMAGE|STATE) QUALITY? (?!CONTENT|DE)", drop),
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
