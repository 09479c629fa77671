"""Each native backend's two operations against float64, on awkward sizes. On a GPU, that is every tuned kernel."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from ardy_rt import _core
from ardy_rt.backends import gpu_backends
from cuda_on_host import ON_HOST

NONE, GELU, RELU = range(3)
HIDDEN = -3e4
EMPTY = np.zeros(0, np.float32)
ON_GPU = pytest.param("cuda", marks=pytest.mark.skipif("cuda" not in gpu_backends(), reason="needs a GPU"))
every_backend = pytest.mark.parametrize("backend", ["cpu", ON_HOST, ON_GPU])

# Rows, inputs and outputs. Each tiling gets sizes that overhang its tiles, and inputs that take several fetches.
LINEAR_SIZES = [
    (1, 4, 5),
    (2, 192, 576),
    (7, 380, 390),
    (7, 37, 50),
    (45, 301, 310),
    (13, 1100, 1110),
    (30, 1024, 3072),
    (45, 2052, 1030),
    (131, 252, 300),
    (300, 4100, 20),
    (1290, 52, 530),
    (2130, 132, 530),
    (3001, 148, 530),
]
# Groups, queries, each run's keys, heads and head size.
ATTENTION_SIZES = [
    (1, 2, (10, 3, 2), 6, 32),
    (3, 15, (15,), 8, 128),
    (40, 10, (60, 44), 8, 128),
    (5, 3, (4, 3), 3, 7),
    (2, 5, (9,), 2, 48),
    (3, 3, (21,), 1, 12),
]


def target(backend, precision="fp32"):
    if backend == ON_HOST:
        return _core.testing.cuda_on_host(precision)
    return _core.NativeTarget(backend, precision, 2)


@pytest.fixture
def normal():
    random = np.random.default_rng(0)
    return lambda *shape: random.standard_normal(shape, np.float32)


def exact(array):
    return torch.from_numpy(array).double()


def error(made, expected):
    return float((exact(made) - expected).norm() / expected.norm())


def test_the_sizes_reach_every_tiling():
    assert {_core.testing.linear_tiling(*sizes) for sizes in LINEAR_SIZES} == set(range(8))
    tilings = {
        _core.testing.attention_tiling(groups * queries, heads, size)
        for groups, queries, _, heads, size in ATTENTION_SIZES
    }
    assert tilings == set(range(5))


@every_backend
@pytest.mark.parametrize(("precision", "limit"), [("fp32", 2e-5), ("fp16", 2e-3)])
@pytest.mark.parametrize(("rows", "inputs", "outputs"), LINEAR_SIZES)
def test_linear(normal, backend, precision, limit, rows, inputs, outputs):
    on = target(backend, precision)
    weight, bias = normal(outputs, inputs) / inputs**0.5, normal(outputs)
    norm = 1 + 0.2 * normal(inputs), normal(inputs)
    x, add, add_too = 2 * normal(1, rows, inputs) + 1, normal(1, rows, outputs), normal(1, rows, outputs)

    poisoned = {"y": np.full_like(add, np.nan)} | (
        {"normed": np.full_like(x, np.nan)} if outputs >= inputs else {}
    )
    made = _core.testing.run_linear(on, weight, bias, *norm, GELU, False, {"x": x, "add": add, **poisoned})
    normed = functional.layer_norm(exact(x), [inputs], *map(exact, norm))
    assert error(made["y"], functional.gelu(normed @ exact(weight).T + exact(bias)) + exact(add)) < limit
    if outputs >= inputs:
        assert error(made["normed"], normed) < 2e-5

    gate = np.resize(np.float32([10, 0, 1]), (1, rows, 1))
    tensors = {"x": x, "y": add, "add_too": add_too, "gate": gate}
    made = _core.testing.run_linear(on, weight, bias, EMPTY, EMPTY, NONE, False, tensors)
    assert error(made["y"], exact(gate * x) @ exact(weight).T + exact(bias + add + add_too)) < limit


@every_backend
@pytest.mark.parametrize("activation", [NONE, RELU])
def test_needless_rows_change_no_other(normal, backend, activation):
    weight, bias, x, add = normal(20, 12), normal(20), normal(6, 4, 12), normal(6, 4, 20)
    x[1], x[3:5], x[5, 2] = x[0], x[2], 0
    add[1], add[3, :2], add[4] = add[0], add[2, :2], add[2]
    skip = np.zeros((6, 4, 1), np.float32)
    skip[0, 1] = skip[2, 3] = HIDDEN
    tensors = {"x": x, "add": add, "y": np.full_like(add, np.nan)}
    plain, spared = (
        _core.testing.run_linear(target(backend), weight, bias, EMPTY, EMPTY, activation, redundant, given)[
            "y"
        ]
        for redundant, given in [(False, tensors), (True, tensors | {"skip": skip})]
    )
    needed = skip[..., 0] == 0
    np.testing.assert_array_equal(spared[needed], plain[needed])
    assert np.isfinite(plain).all()
    assert np.isnan(spared[~needed]).all() == (backend == "cpu")


@every_backend
@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("biased", [False, True])
@pytest.mark.parametrize(("groups", "queries", "counts", "heads", "size"), ATTENTION_SIZES)
def test_attention(normal, backend, causal, biased, groups, queries, counts, heads, size):
    total, width = sum(counts), heads * size
    asking, bias = normal(groups, queries, width), normal(queries, total, heads) * biased
    keys, mask = normal(groups, total, 2 * width), (normal(groups, total, 1) > 0.8) * np.float32(HIDDEN)
    mask[:, 0] = 0
    tensors = {"queries": asking, "out": np.full_like(asking, np.nan)} | ({"bias": bias} if biased else {})
    for name, array in (("keys", keys), ("mask", mask)):
        tensors |= {
            f"{name}{run}": part for run, part in enumerate(np.split(array, np.cumsum(counts)[:-1], 1))
        }
    made = _core.testing.run_attention(target(backend), heads, causal, tensors)["out"]

    scores = exact(mask)[:, None, None, :, 0] + exact(bias).permute(2, 0, 1)
    if causal:
        later = torch.arange(total) > total - queries + torch.arange(queries)[:, None]
        scores = scores.masked_fill(later, -torch.inf)
    expected = functional.scaled_dot_product_attention(
        exact(asking).unflatten(-1, (heads, size)).transpose(1, 2),
        *exact(keys).unflatten(-1, (2, heads, size)).permute(2, 0, 3, 1, 4),
        scores,
    )
    assert error(made, expected.transpose(1, 2).flatten(2)) < 1e-5
