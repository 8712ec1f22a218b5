"""The geometric stack beside the learned models, on the same simulated scenes and held-out wordings."""

import argparse
import json
import time
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from dentpick import InputError, NotUnderstood, Scan, inspect, parse
from dentpick.batches.workers import Workers
from dentpick.cell.config import DEFAULT_CELL as CELL
from dentpick.cell.task import Task
from dentpick.cell.transforms import apply, invert
from dentpick.datasets.drawing import draw_record
from dentpick.datasets.expressions import Expression, plain_meanings
from dentpick.datasets.grasp_labels import rectangle, true_grasps
from dentpick.datasets.recipe import Recipe
from dentpick.datasets.referring import TASKS
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.evaluation.instructions import clear_tasks, wording
from dentpick.evaluation.referring import grasp_marks, location_marks, means
from dentpick.evaluation.trial import record_of, run_episode
from dentpick.policies.advice import VETO, learned_adviser
from dentpick.policies.attributes import is_in_condition
from dentpick.policies.grasps import rank_grasps
from dentpick.policies.grounding import matching_parts
from dentpick.policies.learned.grasper import LEAST_CONFIDENCE, Grasper
from dentpick.policies.learned.models import load_model
from dentpick.policies.planning import advised_policy
from dentpick.policies.workspace import Workspace
from dentpick.training.supervised.rewording import rewordings

WORDINGS = Path(__file__).parents[1] / "tests/policies/data/instructions/held_out.jsonl"
STACKS = {"stack": CELL, "pointnet": CELL.replace(inspection={"detector": "pointnet"})}


def unseen_wordings(path):
    """By the part that they describe, without any that training could have met."""
    by_description = defaultdict(list)
    for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        task = row["task"] is not None and TASKS.validate_python(row["task"])
        if task and task.count == 1 and not task.asks_for_verdicts:
            by_description[task.description()].append((row["text"], task))
    rng, unseen = np.random.default_rng(0), {}
    for description, lines in by_description.items():
        try:
            met = [*rewordings(description), *(wording(description, rng) for _ in range(200))]
        except KeyError:  # a relation that no dataset speaks of
            continue
        met = {text.casefold() for text in met}
        if fresh := [line for line in lines if line[0].casefold() not in met]:
            unseen[description] = fresh
    return unseen


def questions_about(record, wordings):
    """Up to two of each type that have an answer, and two that have none."""
    groups = defaultdict(list)
    for task, part in plain_meanings(record, record.views[0]):
        for text, _ in wordings.get(task, ()):
            expression = Expression.of(text, task, part, record)
            groups[None if part is None else expression.type].append(expression)
    return [each[i] for each in groups.values() for i in record.rng.permutation(len(each))[:2]]


class Stack:
    lacks = ("mIoU",)  # the measures that do not apply

    def __init__(self, cell, scans, record):
        """Alone of the three it is told where the camera is, since it knows the bins only by their place."""
        self.view = record.views[0]
        scan = replace(scans[0], T_world_scan=self.view.T_world_camera)
        self.workspace = Workspace.of(inspect(scan, cell), cell)

    def answer(self, text, task):
        """Masks, rectangles and a centroid, of which a model may lack some. Then whether it would refuse."""
        parts, _ = matching_parts(task, self.workspace)
        if not parts:
            return None, True
        T_scan_world, mask = invert(self.workspace.T_world_scan), np.zeros(self.view.depth.shape, bool)
        mask.flat[parts[0].indices] = True
        grasps = rank_grasps(parts[0], self.workspace).grasps[:5]
        rectangles = [
            rectangle(each.moved(self.view.T_world_camera @ T_scan_world), self.view, CELL) for each in grasps
        ]
        return ([mask], rectangles, apply(T_scan_world, parts[0].center)), False


class OneView:
    lacks = "mIoU", "centroid"

    def __init__(self, grasper, scans, record):
        self.grasper, self.workspace = grasper, Workspace.of(inspect(scans[0], CELL), CELL)
        self.seen = grasper.look(self.workspace)

    def answer(self, text, task):
        found = self.grasper.refer_in(self.workspace, self.seen, text, partial(is_in_condition, task=task))
        return ([found.mask], found.rectangles, None), found.confidence < LEAST_CONFIDENCE


class FourViews:
    lacks = ("J@",)

    def __init__(self, locator, scans, record):
        self.locator, self.views = locator, locator.look(scans, CELL)

    def answer(self, text, task):
        targets, _ = self.locator.locate(self.views, text, task)
        return ((targets[0].masks, None, targets[0].centroid), False) if targets else (None, True)


def contestant(name):
    if name in STACKS:
        return partial(Stack, STACKS[name])
    model = load_model(name)
    model.senses.read.cache_clear()
    return partial(OneView if isinstance(model, Grasper) else FourViews, model)


@contextmanager
def stopwatch(seconds):
    start = time.perf_counter()
    yield
    seconds.append(time.perf_counter() - start)


def score_scene(names, wordings, scenario, seed, index):
    record = draw_record(Recipe.of(CELL, "multiview", seed, scenario), index)
    first, questions, rows = record.views[0], questions_about(record, wordings), []
    scans = [
        Scan(view.lens.back_project(view.depth), view.depth.shape, view.rgb.reshape(-1, 3), view.lens)
        for view in record.views
    ]
    labels = [[rectangle(each, first, CELL) for each in own] for own in true_grasps(record.workpieces, CELL)]
    for name in names:
        build, seconds = contestant(name), []
        with stopwatch(seconds):
            try:
                model = build(scans, record)
            except InputError:  # the views could not be registered
                model = None
        for workpiece in record.workpieces if name in STACKS and model else ():
            part = model.workspace.part_nearest(workpiece.solid.center)
            marks = {
                "defects found" if workpiece.defects else "sound parts rejected": part.verdict == "defective"
            }
            rows.append({"model": name, "scene": index, "text": "", "type": "part", "marks": marks})
        for question in questions:
            with stopwatch(seconds):
                try:
                    found, refuses = (
                        model.answer(question.text, parse(question.text)) if model else (None, True)
                    )
                except NotUnderstood:
                    found, refuses = None, True
            marks = {"ms": 1e3 * (seconds[0] + seconds[-1])}
            if question.part is None:
                marks["absent refused" if question.named else "absent kind refused"] = float(refuses)
            else:
                marks |= marks_of(build.func, found, record, question.part, labels[question.part])
            kind = "absent" if question.part is None else question.type
            rows.append({"model": name, "scene": index, "text": question.text, "type": kind, "marks": marks})
    return rows


def marks_of(model, found, record, part, labelled):
    true = [view.frame.instances == part + 1 for view in record.views]
    center = apply(invert(record.views[0].T_world_camera), record.workpieces[part].solid.center)
    masks, rectangles, centroid = found or ([np.zeros_like(true[0])], [], None)
    marks = grasp_marks(masks[0], [] if rectangles is None else rectangles, true[0], labelled)
    marks |= location_marks(None if centroid is None else (masks, centroid), true[: len(masks)], center)
    # As in the dataset, a part that has no good grasp from above is not asked about one.
    lacking = [*model.lacks, *([] if labelled else ["J@"])]
    return {name: value for name, value in marks.items() if not name.startswith(tuple(lacking))}


@cache
def simulator_of(scenario):
    return Simulator(CELL, scenario)


def pick_in_scene(names, wordings, scenario, seed, index):
    """With one of the wordings that mean a part in it plainly, and name no place that the cell lacks."""
    simulator, rng = simulator_of(scenario), np.random.default_rng([seed, index, 3])
    workpieces = Episode(simulator, seed, index).scene.workpieces
    tasks = [task for task, parts in clear_tasks(Task(), workpieces, CELL) if parts]
    lines = [
        line for task in tasks for line in wordings.get(task, ()) if line[1].place in (None, *CELL.places)
    ]
    text, task = lines[rng.integers(len(lines))]
    try:
        understood = parse(text)
    except NotUnderstood:
        return [{"model": name, "text": text, "type": "pick", "marks": {"picked": 0.0}} for name in names]
    rows = []
    for name in names:
        episode = Episode(simulator, seed, index, (text, task))  # which is judged by the wording's label
        episode.instruction = replace(episode.instruction, task=understood)
        adviser = learned_adviser(None if name in STACKS else name, text, understood)
        episode.cell = STACKS.get(name, CELL)
        trial = record_of(episode, run_episode(episode, partial(advised_policy, adviser)))
        marks = {
            "picked": trial["success"],
            "wrong part": trial["wrong_part"],
            "vetoed": VETO in trial["message"],
        }
        marks |= {"pad on defect": trial["pad_on_defect"]}
        rows.append(
            {
                "model": name,
                "scene": index,
                "text": text,
                "type": "pick",
                "why": trial["message"],
                "marks": marks,
            }
        )
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=[*STACKS, "geolang", "triangulang"])
    parser.add_argument("--scenes", type=int, default=200)
    parser.add_argument("--picks", type=int, default=200)
    parser.add_argument("--scenario", default="paper")
    parser.add_argument("--seed", type=int, default=20270303)
    parser.add_argument("--wordings", type=Path, default=WORDINGS)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--rows", type=Path, help="a file for each question's marks")
    options = parser.parse_args()
    wordings, rows = unseen_wordings(options.wordings), []
    for score, count in (score_scene, options.scenes), (pick_in_scene, options.picks):
        task = partial(score, options.models, wordings, options.scenario, options.seed)
        rows += [row for own in Workers(options.workers).map(task, range(count)) for row in own]
    if options.rows:
        options.rows.write_text("".join(json.dumps(row) + "\n" for row in rows))
    for name in options.models:
        own = [row for row in rows if row["model"] == name]
        print(f"\n{name}, simulated: {len({row['text'] for row in own if row['text']})} wordings")
        print(" ", means([{k: v for k, v in row["marks"].items() if k != "ms"} for row in own]))
        print(
            f"  median {np.median([row['marks']['ms'] for row in own if 'ms' in row['marks']] or [0]):.0f} ms"
        )
        for kind in dict.fromkeys(row["type"] for row in own):
            marks = [row["marks"] for row in own if row["type"] == kind]
            shown = {key: value for key, value in means(marks).items() if key in ("IoU", "J@1", "mIoU")}
            print(f"  {kind}: {len(marks)}", shown or "")


if __name__ == "__main__":
    main()
