"""Running the stack in one episode, and recording what truly happened."""

import numpy as np

from dentpick.batches.journal import Record
from dentpick.evaluation.episode import Episode
from dentpick.perception.parts import Part
from dentpick.policies.loop import Outcome, pick
from dentpick.policies.planning import Policy, geometric_policy

SETTLING_TIME = 0.1
FOUND_WITHIN = 0.015


def run_episode(episode: Episode, policy: Policy = geometric_policy) -> Outcome:
    outcome = pick(episode.devices, episode.cell, episode.instruction.task, policy, episode.observe)
    if outcome.tries or outcome.cleared:
        episode.world.wait(SETTLING_TIME)
    return outcome


def record_of(episode: Episode, outcome: Outcome) -> Record:
    first, workpieces, satisfying = outcome.plans[0], episode.scene.workpieces, episode.instruction.satisfying
    found = first.workspace.parts if first.workspace else []
    best = first.choices[0].part if first.choices else next(iter(first.wanted), None)
    chosen = next(
        (i for i, w in enumerate(workpieces) if best and part_found_at(w.solid.center, found) is best), None
    )
    success = episode.succeeded() if satisfying else not (outcome.tries or outcome.cleared)
    return record_from_truth(episode, None if success else _cause(episode, outcome), chosen) | {
        "status": outcome.status,
        "message": "; ".join(filter(None, [episode.referee.collision, outcome.message])),
        "attempts": [tried.result for tried in outcome.tries],
        "set_aside": sum(tried.result == "done" for tried in outcome.cleared),
        "grounded": chosen in satisfying,
        "parts": part_records(episode, found),
    }


def record_from_truth(episode: Episode, cause: str | None, chosen: int | None = None) -> Record:
    """`cause` is that of its failure, if it failed. What only the stack can say is None."""
    instruction, world, satisfying = episode.instruction, episode.world, episode.instruction.satisfying
    meant = next(iter([i for i in satisfying if i == chosen] or satisfying), None)
    placement_error = None
    if instruction.task.place and episode.delivered():
        offset = (
            world.solid(episode.delivered()[0]).center[:2]
            - episode.cell.places[instruction.task.place].center
        )
        placement_error = float(np.linalg.norm(offset))
    return {
        "instruction": instruction.text,
        "has_match": bool(satisfying),
        "disturbance": episode.disturbance,
        "success": cause is None,
        "cause": cause,
        "status": None,
        "message": episode.referee.collision,
        **dict.fromkeys(("attempts", "set_aside", "grounded")),
        "shape": None if meant is None else episode.scene.workpieces[meant].shape,
        "wrong_part": len(episode.wrong_parts()),
        "pad_on_defect": episode.pad_on_defect,
        "grasp_error": episode.grasp_errors[-1] if episode.grasp_errors else None,
        "placement_error": placement_error,
        "simulated_time": round(world.time, 3),
        "defects_redrawn": episode.scene.redrawn,
        "parts": [part | dict.fromkeys(("verdict", "found")) for part in part_records(episode, [])],
    }


def harm_in(episode: Episode) -> str | None:
    """The gravest cause of failure that the truth alone shows."""
    if episode.wrong_parts():
        return "wrong part"
    if not episode.instruction.satisfying:
        return "not refused"
    return episode.referee.mishap


def part_records(episode: Episode, found: list[Part]) -> list[Record]:
    """Each true part beside what was made of it. `found` is in the world frame."""
    records = []
    for i, workpiece in enumerate(episode.scene.workpieces):
        part = part_found_at(workpiece.solid.center, found)
        records.append(
            {
                "shape": workpiece.shape,
                "defect": workpiece.defects[0].kind if workpiece.defects else None,
                "satisfies": i in episode.instruction.satisfying,
                "seen_as": part and part.kind,
                "verdict": part.verdict if part else "unsure",
                "found": [defect.kind for defect in part.defects] if part else [],
            }
        )
    return records


def part_found_at(center: np.ndarray, parts: list[Part]) -> Part | None:
    return next((part for part in parts if np.linalg.norm(part.center - center) < FOUND_WITHIN), None)


def _cause(episode: Episode, outcome: Outcome) -> str:
    if harm := harm_in(episode):
        return harm
    if outcome.status == "dropped":
        return "drop"
    if outcome.status == "failed":
        causes = {"moved": "part moved", "force": "force alarm", "empty": "empty grip", "slip": "slip"}
        return causes.get([*outcome.cleared, *outcome.tries][-1].result, "target lost")
    return {"no_match": "target not found", "no_grasp": "no grasp"}.get(outcome.status, "misplaced")
