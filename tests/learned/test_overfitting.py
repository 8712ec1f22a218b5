"""Each network learns one tiny batch, and is judged by what it then answers."""

import numpy as np
import torch

from dentpick.cell.config import DEFAULT_CELL
from dentpick.datasets.labelled import labelled_files
from dentpick.datasets.referring import read_multiview, read_ocid
from dentpick.perception.pointnet.network import PointNet
from dentpick.policies.learned.geolang import GeoLanG
from dentpick.policies.learned.triangulang import TrianguLang
from dentpick.training.supervised.clouds import Clouds, pointnet_losses
from dentpick.training.supervised.corpus import Corpus
from dentpick.training.supervised.geolang_losses import geolang_losses
from dentpick.training.supervised.loop import RATE, descend
from dentpick.training.supervised.muon import optimisers_for
from dentpick.training.supervised.triangulang_losses import triangulang_losses
from dentpick.training.supervised.trunk_losses import Truth

SMALL = {"width": 32, "layers": 1, "without": []}


def overfit(network, losses, batch, steps):
    history = list(descend(network, optimisers_for(network, RATE), lambda _: losses(network, batch), steps))
    network.eval().requires_grad_(False)
    return history[0], history[-1]


def soft_iou(chances, shares):
    return torch.minimum(chances, shares).sum(-1) / torch.maximum(chances, shares).sum(-1)


def test_geolang(datasets, encoders, tmp_path):
    corpus = Corpus(read_ocid(datasets("ocid-vlg"), "train")[:1], *encoders, tmp_path)
    network, batch = GeoLanG(**corpus.design, **SMALL), corpus.draw(np.random.default_rng(0), 1, 1, 6)
    assert batch.named.any(1).sum() > 1  # so that the text matters
    first, last = overfit(network, geolang_losses, batch, 200)
    seen = network.trunk(batch.planes, batch.levels)
    ruled_out = batch.ruled_out.take_along_dim(Truth.of(seen.tokens, batch).owners[:, None], 2)
    maps, _ = network(seen, network.reader(batch.words), ruled_out)
    found = ((maps.mask > 0) & (seen.pixels.presence > 0)).float()
    assert soft_iou(found, batch.named.float() @ Truth.of(seen.pixels, batch).shares.mT).min() > 0.8
    for name in "quality", "sine", "cosine", "width":
        assert last[name] < first[name] / 3


def test_triangulang(datasets, encoders, tmp_path):
    corpus = Corpus(read_multiview(datasets("multiview"), "train")[:1], *encoders, tmp_path)
    network, batch = TrianguLang(**corpus.design, **SMALL), corpus.draw(np.random.default_rng(0), 1, 2, 12)
    assert 0 < batch.named.any(2).sum() < 12  # so that presence matters
    overfit(network, triangulang_losses, batch, 250)
    seen = network.trunk(batch.planes, batch.levels)
    found = network(seen, network.reader(batch.words), batch.T_world_tables)
    owners = Truth.of(seen.tokens, batch).owners.flatten()[found.seeds[0]]
    shares = Truth.of(seen.pixels, batch).shares.flatten(0, 1).T[owners]
    assert soft_iou(((found.masks > 0) & (seen.pixels.presence.flatten() > 0)).float(), shares).min() > 0.7
    assert torch.equal(found.scores > 0, batch.named[..., owners])
    assert torch.equal(found.presence > 0, batch.named.any(2))
    T = batch.T_world_tables[0, 0]
    assert (found.centroids - (batch.centers[0, owners] @ T[:3, :3].T + T[:3, 3])).norm(dim=-1).max() < 0.005


def test_pointnet(datasets, tmp_path):
    clouds = Clouds(labelled_files(datasets("points"), "train"), DEFAULT_CELL, tmp_path)
    network, (*cloud, is_defective, damage) = PointNet(), (batch := clouds.draw(np.random.default_rng(0), 4))
    overfit(network, pointnet_losses, batch, 80)
    verdicts, places = network(*cloud)
    assert torch.equal(verdicts > 0, is_defective)
    assert places[damage > 0].mean() > places[damage == 0].mean() + 1
