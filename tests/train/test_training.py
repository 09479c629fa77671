import copy

import torch
from safetensors.torch import load_file

from ardy_train.networks.causal.transformer import HIDDEN, Stack
from ardy_train.training.fit import Phase, fit
from ardy_train.training.recipe import Optimising
from ardy_train.training.shields import measure_shields
from ardy_train.training.worker import Worker


def test_windows_trained_side_by_side_equal_each_one_after_its_cache():
    torch.manual_seed(0)
    stack = Stack(width=8, layers=2, heads=2, sliding_window=3, window=2, extra=1)
    starts = torch.tensor([0, 2, 6])
    stack.window_bias.data.normal_()
    cache, x, extra = torch.randn(1, 2, 6, 16), torch.randn(1, 6, 8), torch.randn(1, 3, 16)
    together = stack.generate(
        x, cache, extra, stack.parallel_bias(6, starts, torch.full((1, 3), 3), torch.zeros(1, 3, 1))
    )
    for window, start in enumerate(starts):
        tokens, rows = torch.arange(start - 3, start), slice(2 * window, 2 * window + 2)
        bias = stack.cached_bias(torch.cat([(tokens < 0) * HIDDEN, torch.zeros(1)])[None])
        torch.testing.assert_close(
            together[:, rows], stack.generate(x[:, rows], cache[:, :, tokens], extra[:, [window]], bias)
        )


def test_fitting_lowers_the_loss(tmp_path):
    torch.manual_seed(0)
    network = torch.nn.Linear(64, 64)

    def losses():
        x = torch.randn(8, 64)
        return {"copy": (network(x) - x).square().mean()}

    fit(network, losses, Phase(tmp_path / "copy", steps=130, peak_rate=1e-2), Worker())
    assert load_file(tmp_path / "copy")["network.weight"].diag().mean() > 0.1


def test_a_shielded_layer_learns_new_inputs_and_keeps_its_answers_to_old_ones(tmp_path):
    torch.manual_seed(0)
    network, old, new = torch.nn.Linear(64, 64), torch.randn(200, 8) @ torch.randn(8, 64), torch.randn(4, 64)
    before = network(old).detach()

    def drift_and_miss(shields):
        tuned = copy.deepcopy(network)
        phase = Phase(
            tmp_path / str(bool(shields)),
            150,
            0.06,
            Optimising(warm_up_steps=5, weight_decay=0),
            shields=shields,
        )
        fit(tuned, lambda: {"new": (tuned(new) - 1).square().mean()}, phase, Worker())
        return (tuned(old) - before).std(), (tuned(new) - 1).abs().mean()

    drift, miss = drift_and_miss(measure_shields(network, lambda: network(old), 0.03))
    assert miss < 0.1
    assert drift < drift_and_miss(None)[0] / 10
