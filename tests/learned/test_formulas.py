"""Each block against its formula, worked out element by element in NumPy."""

import itertools
import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax

from dentpick.policies.learned.attention import Attention, DepthGuidedAttention, GeometryAwareAttention
from dentpick.policies.learned.geolang import ChannelIntegration
from dentpick.policies.learned.triangulang import WORLD, WorldEncoding
from dentpick.training.supervised.muon import orthogonalised

WIDTH, HEADS = 12, 3
seeds = st.integers(0, 2**31)


def shaken(module, seed):
    """So that no parameter keeps a starting value that would hide its being left out."""
    torch.manual_seed(seed)
    module.double().requires_grad_(False)
    for parameter in module.parameters():
        parameter += 0.4 * torch.randn_like(parameter)
    return module, np.random.default_rng(seed)


def linear(layer, x):
    return layer.weight.numpy() @ x + layer.bias.numpy()


def normed(layer, x):
    return (x - x.mean()) / math.sqrt(x.var() + layer.eps) * layer.weight.numpy() + layer.bias.numpy()


def attended(attention, queries, keys, bias=lambda i, j: 0.0, gain=lambda head, i, j: 1.0):
    size, rows = WIDTH // HEADS, np.zeros((len(queries), WIDTH))
    for i, head in itertools.product(range(len(queries)), range(HEADS)):
        own = slice(head * size, (head + 1) * size)
        q = linear(attention.query, queries[i])[own]
        logits = [
            q @ linear(attention.key, key)[own] / math.sqrt(size) + bias(i, j) for j, key in enumerate(keys)
        ]
        for j, weight in enumerate(softmax(logits)):
            rows[i, own] += weight * gain(head, i, j) * linear(attention.value, keys[j])[own]
    return np.array([linear(attention.out, row) for row in rows])


def call(module, *arrays):
    return module(*(torch.from_numpy(each)[None] for each in arrays))[0].numpy()


@given(seeds)
def test_plain_attention_is_pytorchs(seed):
    attention, rng = shaken(Attention(WIDTH, HEADS), seed)
    queries, keys, bias = (
        torch.from_numpy(rng.normal(size=shape)) for shape in [(2, 4, WIDTH), (2, 6, WIDTH), (4, 6)]
    )
    theirs, layers = (
        torch.nn.MultiheadAttention(WIDTH, HEADS, batch_first=True),
        list(attention.children())[:3],
    )
    theirs.in_proj_weight.data = torch.cat([layer.weight for layer in layers])
    theirs.in_proj_bias.data, theirs.out_proj = torch.cat([layer.bias for layer in layers]), attention.out
    torch.testing.assert_close(attention(queries, keys, bias), theirs(queries, keys, keys, attn_mask=bias)[0])


@given(seeds)
def test_dggm_multiplies_the_softmax_by_each_heads_decay_to_the_power_of_the_prior(seed):
    dggm, rng = shaken(DepthGuidedAttention(WIDTH, HEADS), seed)
    x, depths, places = rng.normal(size=(7, WIDTH)), rng.uniform(0, 3, 7), rng.uniform(0, 5, (7, 2))
    etas, (lambda_1, lambda_2) = expit(dggm.decay_logits.numpy()), np.exp(dggm.log_lambdas.numpy())

    def gain(head, i, j):
        manhattan = abs(places[i, 0] - places[j, 0]) + abs(places[i, 1] - places[j, 1])
        return etas[head] ** (lambda_1 * abs(depths[i] - depths[j]) + lambda_2 * manhattan)

    inputs = [normed(dggm.attend.norm, row) for row in x]
    expected = x + attended(dggm.attend.attention, inputs, inputs[:5], gain=gain)
    assert call(dggm, x, depths, places, np.arange(7) < 5) == pytest.approx(expected)
    assert len(set(etas)) == HEADS


@given(seeds, st.booleans())
def test_gasa_adds_a_clamped_learned_function_of_distance(seed, has_bias):
    gasa, rng = shaken(GeometryAwareAttention(WIDTH, HEADS, has_bias), seed)
    x, keys, distances = (
        rng.normal(size=(6, WIDTH)),
        rng.normal(size=(7, WIDTH)),
        30 * rng.random((3, 7)) ** 3,
    )

    def bias(i, j):  # two texts share the three queries
        phi = linear(gasa.kernel[2], np.maximum(linear(gasa.kernel[0], distances[i % 3, j, None]), 0))[0]
        return has_bias * float(gasa.beta) * min(max(phi, -10), 0)

    expected = x + attended(
        gasa.attend.attention, [normed(gasa.attend.norm, row) for row in x], keys[:5], bias
    )
    assert call(gasa, x, keys, distances, np.arange(7) < 5) == pytest.approx(expected)


@given(seeds)
def test_adci_joins_the_gated_sum_of_each_group_to_the_coarsest_scale(seed):
    adci, rng = shaken(ChannelIntegration(WIDTH), seed)
    scales = rng.normal(size=(4, 6, WIDTH))
    scores = [
        linear(gate[2], np.maximum(linear(gate[0], scale[:4].mean(axis=0)), 0))[0]
        for gate, scale in zip(adci.gates, scales, strict=True)
    ]
    (a, b), (c, d) = softmax(scores[:2]), softmax(scores[2:])
    joined = np.hstack([a * scales[0] + b * scales[1], c * scales[2] + d * scales[3], scales[3]])
    expected = [np.maximum(normed(adci.merge[1], linear(adci.merge[0], row)), 0) for row in joined]
    found = adci(list(torch.from_numpy(scales)[:, None]), (torch.arange(6) < 4)[None])
    assert found[0].numpy() == pytest.approx(np.array(expected), abs=1e-6)


def test_the_world_encoding_has_ten_octaves_of_each_coordinate():
    encoding, point = WorldEncoding(WIDTH), np.array([0.11, -0.07, 0.03])
    encoding.layers = torch.nn.Identity()
    phases = [2**k * math.pi * x for x in point / WORLD for k in range(10)]
    assert call(encoding, point) == pytest.approx([*point / WORLD, *np.sin(phases), *np.cos(phases)])


@given(seeds, st.sampled_from([(16, 48), (48, 16)]))
def test_muon_keeps_a_gradients_directions_and_evens_out_their_sizes(seed, shape):
    gradient = np.random.default_rng(seed).normal(size=shape)
    u, _, vt = np.linalg.svd(gradient, full_matrices=False)
    sizes = u.T @ call(orthogonalised, gradient) @ vt.T
    assert sizes == pytest.approx(np.eye(16) * sizes.diagonal(), abs=1e-9)
    assert 0.6 < sizes.diagonal().min() < sizes.max() < 1.25
