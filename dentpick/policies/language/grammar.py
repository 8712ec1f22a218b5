"""From an instruction to a task. Every word is accounted for, or the instruction is refused.

The lexicon gives each phrase a role. Each step then rewrites runs of roles that belong together, until only
verbs, a destination and the words that describe one part are left.
"""

from dataclasses import replace

from dentpick.cell.config import DEFAULT_CELL, Cell
from dentpick.cell.errors import NotUnderstood
from dentpick.cell.task import Action, Task
from dentpick.policies.language.asides import without_asides
from dentpick.policies.language.conditions import with_conditions_bound
from dentpick.policies.language.descriptions import described, with_relations
from dentpick.policies.language.destinations import discard_place, with_destinations, with_named_places
from dentpick.policies.language.lexicon import tokenise
from dentpick.policies.language.phrases import with_phrases_bound
from dentpick.policies.language.roles import Role, Tokens, drop, having, refuse, rewritten, spans, spoken

TWO_ORDERS = "gives two orders: give one at a time"


def parse(instruction: str, cell: Cell = DEFAULT_CELL) -> Task:
    """English or Chinese. Raises `NotUnderstood`, naming the words, rather than guess."""
    return task_of(read(instruction, cell), cell)


def read(instruction: str, cell: Cell) -> Tokens:
    return with_named_places(tokenise(instruction, tuple(cell.parts), tuple(cell.places)), cell)


def task_of(tokens: Tokens, cell: Cell) -> Task:
    constraints = [token.meaning for token in having(tokens, Role.CONSTRAINT)]
    tokens = without_asides(tokens)
    if not tokens:
        raise NotUnderstood('the instruction is empty: say, for example, "put the dented cube in the bin"')
    tokens = with_conditions_bound(with_destinations(with_phrases_bound(tokens), cell))
    task = _routed(tokens, cell) if len(spans("GOAL", tokens)) > 1 else _order(tokens, cell)
    return replace(task, constraints=tuple(dict.fromkeys([*task.constraints, *constraints])))


def _order(tokens: Tokens, cell: Cell) -> Task:
    tokens = rewritten(
        with_relations(tokens),
        ("(VERB|WANT) .* CONTENT .* {VERB (?!IT NUMBER GOAL) .* CONTENT}", refuse(TWO_ORDERS)),
        ("HEAD (IS|HAS) .* PAUSE {VERB .* (HEAD|MODIFIER)}", refuse(TWO_ORDERS)),
        ("GOAL .* {(PICK|TAKE|SORT|INSPECT) .*}", refuse(TWO_ORDERS)),
        ("INSPECT .* {(PICK|TAKE) .*}", refuse(TWO_ORDERS)),
        ("CONTENT .* GOAL .* {CONTENT .* VERB}", refuse(TWO_ORDERS)),
        ("CONTENT .* GOAL {(?!COMMA) .* CONTENT | COMMA (SIDE|RELATED) $}", refuse("follows the place")),
    )
    action, place = _action(tokens, cell)
    description = rewritten(
        tokens, ("(PAUSE|BUT|BA|IT)* (VERB|GOAL|VIEWER)", lambda span: having(span, Role.IT, Role.COMMA))
    )
    task = described(description, action, cell)
    if place and having(tokens, Role.SORT) and task.defect == "any" and not task.without:
        raise NotUnderstood(f'"{spoken(tokens)}" sorts into one place: leave the place out, or say "put"')
    return replace(task, place=place)


def _action(tokens: Tokens, cell: Cell) -> tuple[Action, str | None]:
    words = spoken(tokens)
    place = next((token.meaning for token in having(tokens, Role.DESTINATION, Role.INSIDE)), None)
    if having(tokens, Role.INSIDE) and not spans(
        "(PLACING|WANT) ~VERB* INSIDE | ^ (WORD|COMMA)+ INSIDE (?!.* VERB)", tokens
    ):
        raise NotUnderstood(
            f'"{spoken(having(tokens, Role.INSIDE))}" is where a part is, but picks are from the table'
        )
    if having(tokens, Role.DISCARD) or (having(tokens, Role.THROW) and not place):
        if place not in (None, discard_place(tokens, cell)):
            raise NotUnderstood(f'"{words}" {TWO_ORDERS}')
        place = discard_place(tokens, cell)
    viewers = having(tokens, Role.VIEWER)
    if any(place or token.meaning != "me" for token in viewers):
        raise NotUnderstood(f'"{viewers[0].words}" is not a place to put parts')
    if having(tokens, Role.PUT, Role.MOVE) and not place and not viewers:
        raise NotUnderstood(f'"{words}" does not say where to put it: say {", ".join(cell.places)}')
    if place and having(tokens, Role.INSPECT):
        raise NotUnderstood(f'"{words}" {TWO_ORDERS}')
    if place:
        return "pick_and_place", place
    if not spans("VERB|WANT", tokens):
        raise NotUnderstood(f'"{words}" has no action such as "pick" or "put"')
    if having(tokens, Role.SORT):
        return "sort", None
    return "inspect" if having(tokens, Role.INSPECT) else "pick", None


def _routed(tokens: Tokens, cell: Cell) -> Task:
    """An order with a place for each verdict is a sort, if those are the cell's own routes."""
    refusal = NotUnderstood(f'"{spoken(tokens)}" {TWO_ORDERS}')
    tokens = rewritten(tokens, ("^ {(ARTICLE|ALL|NOUN|BA)* (SORT|INSPECT) (ARTICLE|ALL|NOUN)* PAUSE+}", drop))
    clauses = [tokens[span] for span in spans("~GOAL* GOAL", tokens)]
    if not spans("GOAL $", tokens):
        raise refusal
    routes: dict[str, str] = {}
    targets: list[Task] = []
    for clause in clauses:
        verdicts = [clause[span][0] for span in spans("STATE|DAMAGE", clause)]
        if (
            len(verdicts) != 1
            or spans("(PICK|TAKE|SORT|INSPECT) ~PLACING* INSIDE", clause)
            or verdicts[0].meaning in routes
        ):
            raise refusal
        routes[verdicts[0].meaning.replace("waste", "defective")] = clause[-1].meaning
        rest = rewritten(clause, ("^ (PAUSE|PLUS|BUT)+ | VERB|GOAL|STATE|DAMAGE", drop))
        target = described(rest, "sort", cell)
        inherits = targets and target == Task("sort", count="all") and not having(rest, Role.NOUN)
        targets.append(targets[0] if inherits else target)
    sorting = cell.sorting.model_dump()
    own = {verdict: name or sorting["defective"] for verdict, name in sorting.items()}
    rejects = {kind: routes.get(kind, routes.get("defective")) for kind in ("dent", "scratch")}
    if (
        len(set(targets)) > 1
        or targets[0].count != "all"
        or "clean" not in routes
        or None in rejects.values()
    ):
        raise refusal
    for verdict, name in (routes | rejects).items():
        if name != own[verdict]:
            raise NotUnderstood(f'the cell file sorts "{verdict}" parts to "{own[verdict]}", not to "{name}"')
    return targets[0]
