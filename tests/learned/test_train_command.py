import json
import shutil

import pytest
from safetensors.torch import load_file, save_file

from dentpick.cell.errors import DentpickError
from dentpick.training.supervised import loop

FORMATS = {"geolang": "ocid-vlg", "triangulang": "multiview", "pointnet": "points"}


@pytest.fixture
def train(dentpick, datasets, encoders):
    def call(model, options="", dataset=None):
        own = "" if model == "pointnet" else f"--image-encoder {encoders[0]} --text-encoder {encoders[1]}"
        return dentpick(
            f"train {model} --dataset {dataset or datasets(FORMATS[model])} --steps 3 {own} {options}"
        )

    return call


@pytest.mark.parametrize(
    ("model", "options", "use", "figure"),
    [
        ("geolang", "--without DGGM --without adci", "--policy out", "J@1"),
        ("triangulang", "--without gasa", "--policy out/model.safetensors", "absent refused"),
        ("pointnet", "", "--detector pointnet --cell cell.toml", "recall"),
    ],
)
def test_what_is_trained_runs_in_trials(train, dentpick, tmp_path, model, options, use, figure):
    assert train(model, f"{options} --out out")[0] == 0
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "run.json",
        "curve.csv",
        "model.safetensors",
        "summary.json",
    }
    assert figure in json.loads((tmp_path / "out/summary.json").read_text())["validation"]
    (tmp_path / "cell.toml").write_text('[inspection]\nweights = "out/model.safetensors"')
    assert dentpick(f"trials --count 3 {use} --out trials")[0] == 0
    if model != "pointnet":  # however badly it has learnt
        assert json.loads((tmp_path / "trials/summary.json").read_text())["wrong_part"] == 0


def test_an_interrupted_run_resumes_to_the_same_weights(train, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_EVERY", 2)
    assert train("geolang", "--out whole --cache kept")[0] == 0
    descend, starts = loop.descend, []

    def failing_once(*arguments):
        starts.append(arguments[-1])
        for step, losses in enumerate(descend(*arguments)):
            if step == 2:
                raise DentpickError("cut short")
            yield losses

    monkeypatch.setattr(loop, "descend", failing_once)
    assert [train("geolang", "--out resumed --cache kept")[0] for _ in range(2)] == [1, 0]
    assert starts == [0, 2]
    assert len({(tmp_path / name / "model.safetensors").read_bytes() for name in ("whole", "resumed")}) == 1


def test_a_dataset_with_only_ocid_vlgs_own_fields_trains(train, datasets, tmp_path):
    folder = shutil.copytree(datasets("ocid-vlg"), tmp_path / "ocid")
    for split in "train", "val":
        shutil.rmtree(folder / split / "seg_mask_defects")
        path = folder / f"refer/multiple/{split}_expressions.json"
        items = json.loads(path.read_text())["data"]
        for item in items:
            del item["ruled_out"], item["focal_length"]
            item["program"] = [{"type": "scene", "inputs": []}]
        path.write_text(json.dumps({"data": items}))
    status, out, _ = train("geolang", "--out out", folder)
    assert (status, "Pr@70" in out) == (0, True)


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("geolang", "--without gasa", "choose from dggm, adci"),
        ("geolang", "--algorithm sac", "--algorithm does not apply to geolang"),
        ("geolang", "--steps 0", "at least one step"),
        ("geolang", "--dataset .", "no dataset in the ocid-vlg format"),
        ("triangulang", "--dataset .", "no dataset in the multiview format"),
        ("triangulang", "--text-encoder .", 'the encoder "." cannot be loaded'),
        ("pointnet", "--without dggm", "--without does not apply to pointnet"),
    ],
)
def test_a_bad_request_is_refused_and_leaves_nothing(train, tmp_path, model, options, cause):
    status, _, error = train(model, f"{options} --out out")
    assert (status, cause in error) == (2, True), error
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train yolo --out out", "choose from control, geolang"),
        ("train geolang --out out", "--format ocid-vlg"),
        ("train --cache here --out out", "--cache does not apply to control"),
        ("trials --policy junk.safetensors --out out", "holds no weights"),
        ("trials --policy later.safetensors --out out", "later format"),
        ("trials --policy pointnet --out out", "is a defect detector"),
    ],
)
def test_a_wrong_model_is_refused(dentpick, tmp_path, line, cause):
    from dentpick.cell.shipped import weights_path

    (tmp_path / "junk.safetensors").write_text("junk")
    save_file(load_file(weights_path("pointnet")), "later.safetensors", {"dentpick": '{"format_version": 2}'})
    status, _, error = dentpick(line)
    assert (status, cause in error) == (2, True), error
