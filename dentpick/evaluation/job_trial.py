"""Running a job in one episode, and recording where each part truly ended."""

from collections.abc import Callable

import numpy as np

from dentpick.batches.journal import Record
from dentpick.evaluation.episode import Episode
from dentpick.evaluation.exposure import Exposure
from dentpick.evaluation.trial import FOUND_WITHIN, SETTLING_TIME
from dentpick.objects.workpiece import Workpiece
from dentpick.policies.attempt import Phase
from dentpick.policies.jobs.job import JobOutcome, run_job
from dentpick.policies.jobs.records import PartRecord
from dentpick.policies.routes import Route

HELD = "the gripper"


def run_job_episode(
    episode: Episode, on_record: Callable[[PartRecord], None] | None = None
) -> tuple[JobOutcome, Record]:
    exposure = Exposure(episode.world, episode.gripper, episode.cameras)

    def observe(phase: Phase, route: Route) -> None:
        exposure.is_paused = phase == "planned"  # the look from the hover pose inspects nothing
        episode.observe(phase, route)

    outcome = run_job(episode.devices, episode.cell, episode.instruction.task, on_record, observe)
    episode.world.wait(SETTLING_TIME)
    parts = [_part_record(episode, outcome, index, exposure) for index in range(len(episode.world.parts))]
    cause = _cause(episode, outcome, parts)
    return outcome, {
        "instruction": episode.instruction.text,
        "success": cause is None,
        "cause": cause,
        "status": outcome.status,
        "message": "; ".join(filter(None, [episode.referee.collision, outcome.message])),
        "collision": bool(episode.referee.collision),
        "emptied": all(part["ended"] for part in parts),
        "wrong_part": sum(part["ended"] not in (None, part["belongs"]) for part in parts),
        "simulated_time": round(episode.world.time, 3),
        "grasp_errors": episode.grasp_errors,
        "parts": parts,
    }


def _part_record(episode: Episode, outcome: JobOutcome, index: int, exposure: Exposure) -> Record:
    workpiece, referee = episode.scene.workpieces[index], episode.referee
    center, is_meant = workpiece.solid.center, index in episode.instruction.satisfying
    record = next((r for r in outcome.records if np.linalg.norm(r.origin - center) < FOUND_WITHIN), None)
    places = {name: place for name, place in episode.cell.places.items() if not place.holds(center)}
    ended = [name for name, place in (places | {HELD: None}).items() if index in referee.delivered(place)]
    verdict, action = record.part.verdict if record else "unsure", episode.instruction.task.action
    passed = {"sort": episode.cell.sorting.clean in ended, "inspect": verdict == "clean"}.get(action)
    now = episode.world.solid(index).center
    return {
        "shape": workpiece.shape,
        "defect": workpiece.defects[0].kind if workpiece.defects else None,
        "satisfies": is_meant,
        "belongs": _where_it_belongs(workpiece, episode) if is_meant else None,
        "ended": next(iter(ended), None),
        "shift": round(float(np.linalg.norm(now - center)), 5),
        "passed": passed if is_meant else None,
        "placement_error": float(np.linalg.norm((now - record.position)[:2]))
        if record and record.place
        else None,
        "release_height": episode.gripper.release_heights.get(index),
        "seen": round(exposure.seen(index), 4),
        "seen_as": record and record.part.kind,
        "verdict": verdict,
        "found": [defect.kind for defect in record.part.defects] if record else [],
        "views": len(record.survey.views) if record else 0,
    }


def _where_it_belongs(workpiece: Workpiece, episode: Episode) -> str | None:
    task, routes = episode.instruction.task, episode.cell.sorting
    if task.action != "sort":
        return HELD if task.action == "pick" else task.place
    return routes.place_for("defective", workpiece.defects[0].kind) if workpiece.defects else routes.clean


def _cause(episode: Episode, outcome: JobOutcome, parts: list[Record]) -> str | None:
    task, meant = episode.instruction.task, [part for part in parts if part["satisfies"]]
    if episode.referee.collision:
        return "collision"
    if episode.referee.dropped or outcome.status == "dropped":
        return "drop"
    if any(part["ended"] not in (None, part["belongs"]) for part in parts):
        return "misplaced"
    if task.action == "inspect":
        done = [part for part in meant if part["verdict"] == ("defective" if part["defect"] else "clean")]
    else:
        done = [part for part in meant if part["ended"]]
    if task.count != "all" and len(meant) < task.count:
        return "not refused" if outcome.status == "done" else None
    if len(done) >= (len(meant) if task.count == "all" else task.count):
        return None
    return (
        "wrong verdict"
        if task.action == "inspect"
        else "place full"
        if outcome.status == "full"
        else "parts left"
    )
