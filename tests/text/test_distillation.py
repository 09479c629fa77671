"""A head that stands in for LLM2Vec, fitted to a tiny random Llama."""

import re
from itertools import product

import numpy as np
import pytest

import ardy_rt
from ardy_rt import ArdyError
from ardy_rt.cli import main
from ardy_rt.text import llm2vec_files
from ardy_rt.text.bank import PromptBank
from ardy_rt.text.encoders import ENCODERS, LLM2VEC
from ardy_rt.text.head import Head

NEW, LATER, *PROMPTS = (
    f"A {who} {does} {how}"
    for who, does, how in product(
        ["person", "child", "robot", "dancer"],
        ["walks", "runs", "jumps", "crawls", "waves"],
        ["slowly", "quickly", "sadly", "backwards"],
    )
)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_distilled_bank_answers_new_text(installed, small_checkpoint, capsys, monkeypatch):
    assert main(["embed", *PROMPTS, "--distil", "-o", "bank"]) == 0
    printed = capsys.readouterr()
    head, nearest, mean = map(float, re.findall(r"([\d.]+)%", printed.out))
    assert "15 of 78 prompts were held out" in printed.out and "warning" not in printed.err
    assert head < 0.7 * min(nearest, mean)
    # A prompt that is added later is encoded for real, and the head stays.
    assert main(["embed", LATER, "--model", "soma", "-o", "bank"]) == 0
    real = ENCODERS[LLM2VEC].load()

    monkeypatch.setenv(llm2vec_files.FOLDER_VARIABLE, "gone")
    model = ardy_rt.load(small_checkpoint, prompts="bank", backend="cpu")
    for stored in (PROMPTS[0], LATER):
        np.testing.assert_array_equal(model.prompts.embed(stored), real(stored))
    others = np.linalg.norm(PromptBank.load("bank").embeddings - real(NEW), axis=1)
    assert np.linalg.norm(model.prompts.embed(NEW) - real(NEW)) < others.min()

    flags = ["--prompts", "bank", "--duration", "1", "--seed", "0", "--backend", "cpu", "-o", "a.npz"]
    assert main(["generate", NEW, "--model", str(small_checkpoint), *flags]) == 0
    expected = model.generate(model.prompts.embed(NEW), 1, seed=0)
    np.testing.assert_array_equal(ardy_rt.Motion.load("a.npz").positions, expected.positions)
    with model.stream(PROMPTS[0], realtime=False) as stream:
        stream.set_prompt("Eine Person läuft")
        assert np.isfinite(stream.advance(1).positions).all()


def test_a_head_that_has_learnt_nothing_says_so_and_its_source_is_left_alone(tmp_path, capsys):
    """Each prompt has a twin with the same noise, which a leak between the two parts would find."""
    noise = np.random.default_rng(0).normal(size=(len(PROMPTS), 24)).astype(np.float32)
    texts = [*PROMPTS, *(prompt.upper() + "." for prompt in PROMPTS)]
    PromptBank(LLM2VEC, texts, np.vstack([noise, noise])).save("real")
    before = (tmp_path / "real").read_bytes()
    assert main(["embed", "--distil", "real", "-o", "small"]) == 0
    printed = capsys.readouterr()
    assert "no better than a plainer guess" in printed.err
    assert 95 < float(re.findall(r"([\d.]+)%", printed.out)[0]) < 110
    assert (tmp_path / "real").read_bytes() == before
    assert PromptBank.load("small").texts == texts


def test_only_nvidias_checkpoints_need_a_head(tiny_folder, capsys):
    assert main(["embed", "--distil", "--model", str(tiny_folder), "-o", "bank"]) == 1
    assert "is small already" in capsys.readouterr().err


@pytest.mark.parametrize(("rows", "value"), [(383, 0), (384, np.nan)])
def test_a_damaged_head_is_named(rows, value):
    head = Head(np.full((rows, 3), value, np.float32), np.zeros(3, np.float32))
    PromptBank(LLM2VEC, ["a"], np.ones((1, 3), np.float32), head).save("bank")
    with pytest.raises(ArdyError, match="bank is damaged: its head must be"):
        PromptBank.load("bank")
