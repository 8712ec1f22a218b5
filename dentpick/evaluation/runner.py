"""The trials of one run, each of which any worker can carry out."""

import io
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from PIL import Image

from dentpick.batches.journal import Item, Record
from dentpick.cell.config import Cell
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.evaluation.job_trial import run_job_episode
from dentpick.evaluation.pictures import SIZE, Overview, first_look
from dentpick.evaluation.scenarios import scenario_named
from dentpick.evaluation.trial import record_of, run_episode
from dentpick.evaluation.user_policy import stack_policy
from dentpick.policies.advice import learned_adviser
from dentpick.policies.jobs.agenda import is_job, looks_again
from dentpick.policies.language import parse
from dentpick.policies.loop import Outcome
from dentpick.policies.planning import advised_policy


@dataclass(frozen=True)
class Run:
    """Each of its trials depends only on this and its own index."""

    cell: Cell
    scenario: str = "paper"
    seed: int = 0
    instruction: str | None = None  # in place of the scenario's own
    parts: int | None = None  # in each scene

    @property
    def text(self) -> str | None:
        """None where each trial draws its own."""
        return self.instruction or scenario_named(self.scenario).job

    @property
    def is_job(self) -> bool:
        cell = scenario_named(self.scenario).furnish(self.cell)
        return is_job(parse(self.text, cell), cell) if self.text else looks_again(cell)


@lru_cache(maxsize=1)
def simulator_for(cell: Cell, scenario: str) -> Simulator:
    """The one that this process keeps."""
    return Simulator(cell, scenario)


def run_trial(run: Run, index: int, function: str | None = None, model: str | None = None) -> Item:
    """A single pick may be left to a user's `function`, or to a learned `model`."""
    episode = Episode(simulator_for(run.cell, run.scenario), run.seed, index, run.text, run.parts)
    if episode.is_job:
        job, record = run_job_episode(episode)
        first_pick = job.picks[0] if job.picks else None
    else:
        adviser = learned_adviser(model, episode.instruction.text, episode.instruction.task)
        first_pick = run_episode(
            episode, stack_policy(function) if function else partial(advised_policy, adviser)
        )
        record = record_of(episode, first_pick)
    return trial_item(run, index, record, episode, first_pick)


def trial_item(
    run: Run, index: int, record: Record, episode: Episode, first_pick: Outcome | None = None
) -> Item:
    """A failure comes with a picture of the cell at the end, beside one of the stack's first look."""
    record = {"seed": run.seed, "index": index, **record}
    if record["success"]:
        return Item(record, {})
    pictures = [Overview(episode.world).snapshot()]
    if first_pick and first_pick.plans[0].workspace:
        pictures.insert(0, first_look(first_pick, episode.instruction).resize(SIZE, Image.Resampling.LANCZOS))
    sheet, file = Image.fromarray(np.hstack([np.asarray(each) for each in pictures])), io.BytesIO()
    sheet.save(file, "JPEG", quality=80)
    return Item(record, {f"failures/{index:06}.jpg": file.getvalue()})
