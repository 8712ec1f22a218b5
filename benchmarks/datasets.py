"""`dentpick dataset` beside a plain script, as whole processes, and its peak memory."""

from pathlib import Path

from processes import DENTPICK, PYTHON, measure

from dentpick.datasets.formats import FORMATS

PEER = Path(__file__).with_name("plain_dataset.py")


def dentpick(count, workers, format="coco"):
    options = f"--format {format} --count {count} --workers {workers} --seed 20270201 --out OUT"
    return measure(DENTPICK, "dataset", *options.split())


def main(count=1500, workers=2):
    dentpick(2, 1)  # compiles
    plain, bare = (measure(PYTHON, PEER, count, workers, "OUT", mode)[0] for mode in ("plain", "bare"))
    print(
        f"{count} scenes, {workers} cores. Plain script {count / plain:.1f} a second, bare {count / bare:.1f}"
    )
    for format in FORMATS:
        scenes = count if format in ("coco", "bop") else count // 5
        rate = scenes / dentpick(scenes, workers, format)[0]
        ratios = f", {rate * plain / count:.2f}× and {rate * bare / count:.2f}×" * (scenes == count)
        print(f"  {format}, {scenes} scenes: {rate:.1f} a second{ratios}", flush=True)
    for scenes in 500, 5000:
        seconds, megabytes = dentpick(scenes, workers)
        print(f"coco, {scenes} scenes: {seconds:.1f} s, largest process {megabytes:.0f} MB")
