import re
import shlex
from pathlib import Path

import pytest

from ardy_rt.cli import main

ROOT = Path(__file__).parents[2]
CARD = ROOT / "python/ardy_rt/default_model/README.md"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), CARD]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/api.md",
        "docs/bulk.md",
        "docs/clips.md",
        "docs/live.md",
        "docs/steering.md",
        "docs/look-at.md",
        "docs/loops.md",
        "docs/one-shots.md",
        "docs/prompts.md",
        "docs/rigs.md",
        "docs/snapshots.md",
        "docs/terrain.md",
    ],
)
def test_a_pages_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks(page, "python")), names)
    assert names["model"].fps == 20


@pytest.mark.parametrize(
    "page", ["docs/cli.md", "docs/loops.md", "docs/one-shots.md", "docs/rigs.md", "docs/constraint-files.md"]
)
def test_a_pages_commands_write_their_files(page, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("hero.glb", "take.bvh"):
        model.generate("walk", 1, seed=0).save(name)
    Path("goals.json").write_text(blocks("docs/constraint-files.md", "json")[0], encoding="utf-8")
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    assert lines
    for line in lines:
        _, *arguments = shlex.split(line, comments=True)
        assert main(arguments) == 0
        output = Path(arguments[arguments.index("-o") + 1])
        assert list(tmp_path.glob(f"{output.stem}*{output.suffix}"))


def test_links_between_pages_lead_somewhere():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert len(links) > 20
    assert [link for link in links if not link.exists()] == []


def test_the_model_card_lists_the_models_actions(model):
    card = CARD.read_text(encoding="utf-8")
    sections = re.findall(r"^### (.+)\n\n.+\n\n((?:`.+\n)+)", card, re.MULTILINE)
    listed = {heading: set(re.findall(r"`(\w+)`", names)) for heading, names in sections}
    kinds = {"Gaits": "gait", "Held actions": "hold", "One-shots": "once", "Postures": "posture"}
    actions = model.actions.values()
    expected = {heading: {a.name for a in actions if a.kind == kind} for heading, kind in kinds.items()}
    expected["While moving"] = {a.name for a in actions if a.while_moving and a.kind != "gait"}
    assert listed == expected
    for page in (card, (ROOT / "README.md").read_text(encoding="utf-8")):
        assert set(re.findall(r"knows (?:a list of )?(\d+) actions", page)) == {str(len(actions))}
