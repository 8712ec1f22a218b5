"""Scores the grammar, or a language model, on files of labelled instructions."""

import argparse
import json
import re
import statistics
import time
from collections import Counter
from functools import partial
from pathlib import Path

import dentpick
from dentpick.policies.language.checks import ModelFailure, checked

DEVELOPMENT = Path(__file__).parents[1] / "tests/policies/data/instructions/development.jsonl"
OUTCOMES = "wholly right", "refused though valid", "wrong without refusal"


def outcome(task, label):
    if task is None:
        return OUTCOMES[label is not None]
    return OUTCOMES[0 if task.stated() == label else 2]


def attempt(parse, text, cell):
    try:
        return parse(text, cell), ""
    except ModelFailure as failure:
        print(f"no usable answer: {text}: {failure}")
        return None, str(failure)
    except dentpick.NotUnderstood as refusal:
        return None, str(refusal)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=[DEVELOPMENT])
    parser.add_argument("--cell")
    parser.add_argument("--llm-url")
    parser.add_argument("--llm-model")
    parser.add_argument("--llm-timeout", type=float, default=120)
    parser.add_argument("--every", type=int, default=1, help="take every Nth instruction, for a slow model")
    parser.add_argument("--misses", action="store_true", help="list what was not wholly right")
    options = parser.parse_args()
    cell = dentpick.load_cell(options.cell)
    model = options.llm_url and dentpick.LanguageModel(
        options.llm_url, options.llm_model, options.llm_timeout
    )
    for path in options.files:
        scores, times = {}, []
        for line in path.read_text(encoding="utf-8").splitlines()[:: options.every]:
            row = json.loads(line)
            text, label = row["text"], row["task"]
            language = "Chinese" if re.search("[\u3400-\u9fff]", text) else "English"
            start = time.perf_counter()
            task, reason = attempt(model.propose if model else dentpick.parse, text, cell)
            times.append(time.perf_counter() - start)
            results = {"grammar": outcome(task, label)}
            if model:
                # The model is not asked for constraints, so they do not count against it.
                bare = label and {name: value for name, value in label.items() if name != "constraints"}
                results = {"model alone": outcome(task, bare)}
                if task:
                    task, reason = attempt(partial(checked, task, ask=model.propose), text, cell)
                results["model, checked"] = outcome(task, label)
            for reader, result in results.items():
                for group in language, "both":
                    scores.setdefault((reader, group), Counter())[result] += 1
            if options.misses and outcome(task, label) != OUTCOMES[0]:
                print(f"{outcome(task, label)}: {text}: {reason or task.stated()}")
        print(f"{path.name}\n| Reader | Language | Instructions | {' | '.join(OUTCOMES)} |")
        for (reader, group), score in sorted(scores.items()):
            counts = " | ".join(f"{score[each]} ({score[each] / score.total():.3f})" for each in OUTCOMES)
            print(f"| {reader} | {group} | {score.total()} | {counts} |")
        first, *rest = (1e3 * each for each in times)  # the first compiles the grammar's patterns
        print(f"ms a parse: median {statistics.median(rest):.2f}, slowest {max(rest):.2f}, first {first:.2f}")


if __name__ == "__main__":
    main()
