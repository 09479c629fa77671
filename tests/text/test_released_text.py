"""LLM2Vec on a tiny random Llama, and prompt banks."""

import shutil

import numpy as np
import pytest
import torch

import ardy_rt
from ardy_rt import ArdyError
from ardy_rt.cli import main
from ardy_rt.text import llm2vec_files
from ardy_rt.text.bank import PromptBank
from ardy_rt.text.encoders import ENCODERS, LLM2VEC


@pytest.fixture
def encoder(installed):
    from ardy_rt.text.llm2vec import Llm2Vec

    return Llm2Vec(llm2vec_files.installed())


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv(llm2vec_files.FOLDER_VARIABLE, raising=False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download", lambda *_, **__: pytest.fail("a download was started")
    )


def test_the_last_token_changes_the_first_tokens_output(encoder):
    assert (
        encoder.hidden_states([0, 6, 7, 8])[0] - encoder.hidden_states([0, 6, 7, 9])[0]
    ).abs().max() > 0.05


def test_the_embedding_is_the_mean_over_the_prompt_with_both_adapters_added(encoder):
    from safetensors.torch import load_file
    from transformers import LlamaModel

    base, *adapters = llm2vec_files.installed()
    plain = LlamaModel.from_pretrained(base, attn_implementation="eager").requires_grad_(False)
    for folder in adapters:
        tensors = load_file(folder / "adapter_model.safetensors")
        for name in (name for name in tensors if "lora_A" in name):
            weight = plain.get_parameter(name.removeprefix("base_model.model.").replace(".lora_A", ""))
            weight += 2 * tensors[name.replace("lora_A", "lora_B")] @ tensors[name]
    states = plain(
        torch.tensor([[0, 1, 5, 2, 6, 7, 8, 3]]), attention_mask=torch.zeros(1, 1, 8, 8)
    ).last_hidden_state
    embedding = encoder.encode("A person walks")
    assert embedding.dtype == np.float32
    np.testing.assert_allclose(embedding, states[0, 4:].mean(dim=0), atol=0.05)  # bfloat16
    with pytest.raises(ArdyError, match="at most 400"):
        encoder.encode("A " * 400)


def test_an_adapter_that_fits_no_layer_is_refused(llama, tmp_path, monkeypatch):
    from safetensors.torch import load_file, save_file

    from ardy_rt.text.llm2vec import Llm2Vec

    monkeypatch.setenv(llm2vec_files.FOLDER_VARIABLE, str(shutil.copytree(llama, tmp_path / "copy")))
    path = llm2vec_files.installed().second_adapter / "adapter_model.safetensors"
    save_file(
        {name.replace("layers", "model.layers"): value for name, value in load_file(path).items()}, path
    )
    with pytest.raises(ArdyError, match=r"cannot load LLM2Vec: .*missing adapter keys"):
        Llm2Vec(llm2vec_files.installed())


def test_a_hub_cache_left_by_nvidias_code_is_used(llama, encoder, tmp_path, monkeypatch):
    monkeypatch.delenv(llm2vec_files.FOLDER_VARIABLE)
    for repository in llm2vec_files.REPOSITORIES:
        cached = tmp_path / "hub" / f"models--{repository.replace('/', '--')}"
        shutil.copytree(llama / repository.partition("/")[2], cached / "snapshots" / ("a" * 40))
        (cached / "refs").mkdir()
        (cached / "refs" / "main").write_text("a" * 40)
    load = ENCODERS[LLM2VEC].load
    np.testing.assert_array_equal(load()("A person runs"), encoder.encode("A person runs"))

    base, adapter, _ = llm2vec_files.installed()
    for file in adapter.glob("tokenizer*"):
        file.rename(base / file.name)
    np.testing.assert_array_equal(load()("A person runs"), encoder.encode("A person runs"))
    (base / "tokenizer.json").unlink()
    with pytest.raises(ArdyError, match=r"tokenizer is missing: .*-mntp, which `ardy-rt embed --download`"):
        load()


def test_a_bank_replaces_the_encoder(installed, small_checkpoint, tmp_path, monkeypatch):
    live = ardy_rt.load(small_checkpoint, backend="cpu").generate("A person runs", 1, seed=0)
    (tmp_path / "list.txt").write_bytes("\ufeffA person runs \r\n\r\nA person walks\r\n走る".encode())
    assert main(["embed", "A person walks", "--model", "core", "-o", "bank"]) == 0
    assert main(["embed", "--from", "list.txt", "--model", str(small_checkpoint), "-o", "bank"]) == 0
    assert PromptBank.load("bank").texts == ["A person walks", "A person runs", "走る"]

    monkeypatch.delenv(llm2vec_files.FOLDER_VARIABLE)
    model = ardy_rt.load(small_checkpoint, prompts="bank", backend="cpu")
    np.testing.assert_array_equal(model.generate(" A person runs", 1, seed=0).positions, live.positions)
    with pytest.raises(ArdyError, match=r"'A person jumps' is not a stored prompt.*`ardy-rt embed PROMPT"):
        model.generate("A person jumps")
    with pytest.raises(ArdyError, match="but this model needs all-MiniLM"):
        ardy_rt.load(prompts="bank")


def test_a_bank_for_the_default_model(model):
    assert main(["embed", "A person ambles along.", "-o", "bank"]) == 0
    stored = PromptBank.load("bank").get("a person ambles along")
    np.testing.assert_allclose(stored, model.prompts.encoder.load()("a person ambles along"), atol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("walk --model core -o new", "--download"),
        ("-o new", "nothing to encode"),
        ("--from gone.txt -o new", "cannot read 'gone.txt'"),
        ("walk -o notes.txt", "is not a prompt bank"),
        ("walk -o other", "holds another embeddings"),
        ("--distil -o new", "the prompt bank new is missing"),
        ("--distil other -o new", "holds another embeddings"),
        ("--distil -o few", "at least 10 different prompts, and thousands are better; the bank has 1"),
    ],
)
def test_bad_input_gives_one_line_and_loses_nothing(arguments, cause, tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("keep me")
    PromptBank("another", ["a"], np.ones((1, 3), np.float32)).save("other")
    PromptBank(LLM2VEC, ["a", "A."], np.ones((2, 3), np.float32)).save("few")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(["embed", *arguments.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
