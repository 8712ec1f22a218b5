import csv
import json
from pathlib import Path

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from PIL import Image

from dentpick import Cell, __version__
from dentpick.batches.folder import Folder
from dentpick.cli.main import run
from dentpick.envs.setting import Setting
from dentpick.envs.state import PART

minari, sb3, torch = map(pytest.importorskip, ("minari", "stable_baselines3", "torch"))
QUICK = "--envs 2 --validation-episodes 1"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    assert run(["record", "--count", "6", "--seed", "4", "--noise", "0.2", "--out", str(folder)]) == 0
    return folder


def weights(path):
    _, parameters, _ = sb3.common.save_util.load_from_zip_file(path)
    return torch.cat([each.flatten() for each in parameters["policy"].values()])


def stop_at(monkeypatch, name, times):
    """As if killed just before that file is written for the n-th time."""
    write, count = Folder.write, iter(range(1, 10**6))

    def stopping(folder, files):
        if any(name in each for each in files) and next(count) == times:
            raise KeyboardInterrupt
        write(folder, files)

    monkeypatch.setattr(Folder, "write", stopping)


def test_minari_opens_the_demonstrations_and_they_replay(recorded, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(recorded))
    dataset = minari.load_dataset("demonstrations-v0")
    assert dataset.total_episodes == 6
    assert sum(episode.infos["is_success"][-1] for episode in dataset) >= 5
    assert dataset.storage.metadata["dentpick"]["version"] == __version__
    episode, (facts,) = dataset[2], dataset.storage.get_episode_metadata([2])
    with dataset.recover_environment() as env:
        assert (
            env.reset(seed=int(facts["seed"]), options=facts["options"])[1]["instruction"]
            == facts["instruction"]
        )
        observation, *_ = [env.step(action) for action in episode.actions][-1]
    assert data_equivalence(
        observation, {key: each[-1] for key, each in episode.observations.items()}, exact=True
    )
    assert facts["options"]["trial"] >= 1_000_000  # beyond any of `dentpick trials`


def test_recording_resumes_keeps_images_exact_and_spares_other_data(dentpick, monkeypatch):
    command = "record --count 2 --obs-mode rgbd --out images"
    stop_at(monkeypatch, ".npz", 2)
    assert dentpick(command)[0] != 0
    assert not Path("images/demonstrations-v0").exists()
    assert dentpick(command)[0] == 0
    episode = minari.MinariDataset("images/demonstrations-v0/data")[1]
    with Setting(Cell(), obs_mode="rgbd").make() as env:
        first, _ = env.reset(seed=0, options={"trial": 10**9 + 1})
    assert data_equivalence(first, {key: each[0] for key, each in episode.observations.items()}, exact=True)
    status, _, error = dentpick(f"{command} --seed 1")
    assert (status, "another seed" in error) == (2, True)
    train = "train --obs-mode rgbd --dataset images --cloning-steps 1 --steps 8 --checkpoint-every 8"
    assert dentpick(f"{train} {QUICK} --out seeing")[0] == 0
    assert dentpick("trials --policy seeing --scenario twins --count 1 --out scored")[0] == 0


def test_cloning_learns_which_twin_to_go_for(dentpick, recorded):
    assert dentpick(f"train --dataset {recorded} --cloning-steps 600 --steps 0 {QUICK} --out run")[0] == 0
    model, reached = sb3.PPO.load("run/model.zip"), 0
    with Setting(Cell()).make() as env:
        for index in range(6):
            observation, _ = env.reset(seed=4, options={"trial": 10**9 + index})
            action = model.predict(observation, deterministic=True)[0]
            shuffled = observation | {"parts": observation["parts"][::-1].copy()}
            assert model.predict(shuffled, deterministic=True)[0] == pytest.approx(action, abs=1e-5)
            for _ in range(22):
                observation, *_ = env.step(model.predict(observation, deterministic=True)[0])
            gaps = np.linalg.norm(observation["parts"][:3, PART["offset"]], axis=1)
            reached += gaps[env.unwrapped.rollout.named] == gaps.min() < 0.08
    assert reached >= 5


@pytest.mark.parametrize(("options", "every"), [("", 40), ("--algorithm td3 --her", 270)])
def test_a_stopped_run_resumes_to_the_very_same_policy(dentpick, monkeypatch, options, every):
    command = f"train {options} --steps {2 * every} --checkpoint-every {every} {QUICK} --out"
    assert dentpick(f"{command} unbroken")[0] == 0
    stop_at(monkeypatch, "checkpoint", 3)
    assert dentpick(f"{command} broken")[0] != 0
    halfway = weights("broken/checkpoint.zip")
    assert dentpick(f"{command} broken")[0] == 0
    assert torch.equal(weights("broken/checkpoint.zip"), weights("unbroken/checkpoint.zip"))
    assert not torch.equal(weights("broken/checkpoint.zip"), halfway)
    curve = Path("broken/curve.csv").read_text()
    assert curve == Path("unbroken/curve.csv").read_text()
    assert [int(row["steps"]) for row in csv.DictReader(curve.splitlines())] == [0, every, 2 * every]
    assert np.array(Image.open("broken/curve.png")).std() > 5
    assert {"seed", "version", "format_version", "cell"} < set(
        json.loads(Path("broken/run.json").read_text())
    )
    assert (sb3.TD3 if options else sb3.PPO).load("broken/model.zip").num_timesteps <= 2 * every


def test_a_changed_model_is_another_run_and_a_misfit_is_named(dentpick):
    for seed in 0, 1:
        assert dentpick(f"train --algorithm sac --steps 0 --seed {seed} {QUICK} --out {seed}")[0] == 0
    command = "trials --policy 0/model.zip --scenario twins --count 1 --out scored"
    assert dentpick(command)[0] == 0
    assert 'numbers of "parts"' in dentpick(f"{command}-more --parts 7")[2]
    Path("1/model.zip").replace("0/model.zip")
    assert "another policy" in dentpick(command)[2]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--algorithm dqn", "ppo, sac, td3"),
        ("--algorithm ppo --her", "replay buffer"),
        ("--obs-mode pixels", "state, rgbd"),
        ("--dataset nowhere", "no dataset"),
        ("--dataset {} --scenario paper", "another scenario"),
        ("--dataset {} --demonstrations 3", "not both"),
        ("--out {}", "another command"),
    ],
)
def test_bad_training_options_are_named_and_leave_nothing(dentpick, recorded, options, words):
    status, _, error = dentpick(f"train --out run {options.format(recorded)}")
    assert (status, words in error, Path("run").exists()) == (2, True, False)
