import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ardy_rt.cli import main
from ardy_rt.models.folder import MANIFEST, PROMPTS
from ardy_rt.text.bank import PromptBank
from ardy_rt.text.encoders import MINILM


def test_a_models_own_bank_is_not_added_to(tiny_folder, tmp_path, capsys):
    for name in (MANIFEST, PROMPTS):
        shutil.copyfile(tiny_folder / name, tmp_path / name)
    assert main(["embed", "tiptoe past the guard", "-o", str(tmp_path / PROMPTS)]) == 1
    assert "is part of a model" in capsys.readouterr().err
    assert (tmp_path / PROMPTS).read_bytes() == (tiny_folder / PROMPTS).read_bytes()


def test_a_bank_may_lie_beside_another_programs_manifest(tmp_path, capsys):
    (tmp_path / MANIFEST).write_text('{"name": "my game"}')
    PromptBank(MINILM, ["walk"], np.ones((1, 384), np.float32)).save(tmp_path / PROMPTS)
    assert main(["embed", "walk", "-o", str(tmp_path / PROMPTS)]) == 0
    assert "0 of them new" in capsys.readouterr().out


def test_parallel_commands_all_add_to_one_bank(tiny_folder, tmp_path, monkeypatch):
    together, prompts = threading.Barrier(4, timeout=30), ["a", "b", "c", "d"]
    monkeypatch.setattr("ardy_rt.text.minilm.MiniLm.__init__", lambda _: None)
    monkeypatch.setattr("ardy_rt.text.minilm.MiniLm.encode", lambda *_: np.full(384, together.wait(), "f4"))
    with ThreadPoolExecutor(4) as pool:
        assert not any(
            pool.map(
                lambda text: main(["embed", text, "--model", str(tiny_folder), "-o", str(tmp_path / "bank")]),
                prompts,
            )
        )
    assert sorted(PromptBank.load(tmp_path / "bank").texts) == prompts
