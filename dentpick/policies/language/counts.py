"""How many parts an instruction asks for, and of which rank."""

from dataclasses import replace
from typing import Any

from dentpick.cell.errors import NotUnderstood
from dentpick.cell.task import Task
from dentpick.policies.language import reasons
from dentpick.policies.language.phrases import DISTANCE_RELATIONS
from dentpick.policies.language.roles import (
    Role,
    Tokens,
    having,
    sole,
    spans,
    spoken,
)


def counted(task: Task, tokens: Tokens) -> Task:
    by_distance = task.relation is not None and task.relation.kind in DISTANCE_RELATIONS.values()
    rankings = bool(task.superlative) + by_distance + bool(spans("EXTREME|NEAREST|COUNTED", tokens))
    ordinal = int(sole("ordinal", having(tokens, Role.ORDINAL)) or 0)
    count, words = _count(task, tokens, bool(rankings or ordinal)), spoken(tokens)
    if rankings > 1 or (
        ordinal
        and task.superlative
        and not spans("ORDINAL (SIZE|WORST|DAMAGE WORST)", tokens)
        and task.location
    ):
        raise NotUnderstood(f'"{words}" ranks the parts in two ways')
    if ordinal and not (rankings or task.location):
        raise NotUnderstood(f'"{words}" does not say where to count from: add "from the left" or the like')
    if having(tokens, Role.COUNTED) and not ordinal and not having(tokens, Role.NUMBER, Role.COUNT):
        raise NotUnderstood(f'"{words}" does not say which: add "second" or the like')
    if (count == "all" and (rankings or ordinal)) or (ordinal > 1 and count != 1):
        raise NotUnderstood(f'"{words}" ranks the parts, but is unclear about how many to take')
    if (
        count != 1
        and spans("MODIFIER AND MODIFIER+ (HEAD|ONE)", tokens)
        and not spans("LACK AND LACK", tokens)
    ):
        raise NotUnderstood(f'"{words}" {reasons.TWO_PARTS}')
    return replace(task, count=count, ordinal=ordinal if ordinal > 1 else None)


def _count(task: Task, tokens: Tokens, is_ranked: bool) -> Any:
    numbers = [
        token
        for token in having(tokens, Role.NUMBER, Role.COUNT, Role.ONE, Role.ARTICLE)
        if token.meaning.isdigit()
    ]
    meanings = {token.meaning for token in having(tokens, Role.NOUN, Role.ARTICLE, Role.IT)}
    every = having(tokens, Role.ALL) or "all" in meanings
    if numbers:
        number = int(sole("count", numbers))
        if every and number == 1:
            raise NotUnderstood(f'"{spoken(tokens)}" asks for one part and for all')
        return number
    if every or "plural" in meanings or any(token.is_plural for token in tokens):
        return "all"
    if "any" in meanings and not is_ranked:  # "bin anything dented", but "pick anything"
        is_filtered = bool(spans("MODIFIER", tokens)) and not having(tokens, Role.SHAPE)
        return "all" if is_filtered and task.action != "pick" else 1
    is_singular = is_ranked or "this" in meanings or spans("en:HEAD|IT", tokens)
    return "all" if task.asks_for_verdicts and not is_singular else 1
