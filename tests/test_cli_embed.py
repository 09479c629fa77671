import shutil

from ardy_rt.cli import main
from ardy_rt.model_folder import DEFAULT_MODEL, MANIFEST, PROMPTS


def test_a_models_own_bank_is_not_added_to(tmp_path, capsys):
    for name in (MANIFEST, PROMPTS):
        shutil.copyfile(DEFAULT_MODEL / name, tmp_path / name)
    assert main(["embed", "tiptoe past the guard", "-o", str(tmp_path / PROMPTS)]) == 1
    assert "is part of a model" in capsys.readouterr().err
    assert (tmp_path / PROMPTS).read_bytes() == (DEFAULT_MODEL / PROMPTS).read_bytes()


def test_a_bank_may_lie_beside_another_programs_manifest(tmp_path, capsys):
    (tmp_path / MANIFEST).write_text('{"name": "my game"}')
    shutil.copyfile(DEFAULT_MODEL / PROMPTS, tmp_path / PROMPTS)
    assert main(["embed", "walk", "-o", str(tmp_path / PROMPTS)]) == 0
    assert "0 of them new" in capsys.readouterr().out
