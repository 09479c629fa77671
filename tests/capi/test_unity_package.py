"""The Unity package keeps up with the C header. check_unity.py runs it."""

import json
import re
import runpy
import tomllib

from c_checks import ROOT

PACKAGE = ROOT / "integrations/unity"
TOOL = runpy.run_path(PACKAGE / "Tools~/generate.py")


def test_the_bindings_are_generated_from_the_header_and_use_all_of_it():
    header, native = (TOOL[name].read_text("utf-8") for name in ("HEADER", "NATIVE"))
    assert native == TOOL["bindings"](header), "run integrations/unity/Tools~/generate.py"
    declared = set(
        re.findall(r"\b(?:ardy|ARDY)_\w+(?=\(| = \d| {| \d)", re.sub(r"(?s)/\*.*?\*/", "", header))
    )
    assert len(declared) > 100 and declared < set(re.findall(r"\w+", native))
    wrappers = "".join(path.read_text("utf-8") for path in PACKAGE.rglob("*.cs") if path != TOOL["NATIVE"])
    fields = set(re.findall(r"^ {12}public .* (\w+)", native, re.MULTILINE))
    # Each of these is a special case of a call that is used.
    shorthands = {
        "ardy_stream_create",
        "ardy_stream_resume",
        "ardy_crowd_resume",
        "ardy_correct_root",
        "ardy_add_joint_target",
    }
    assert (declared | fields) - set(re.findall(r"\w+", wrappers)) == shorthands


def test_each_asset_has_a_guid_of_its_own_and_the_version_is_the_projects():
    metas = sorted(PACKAGE.rglob("*.meta"))
    assert {meta.with_suffix("") for meta in metas} == set(TOOL["assets"]())
    assert len({re.search("guid: ([0-9a-f]{32})", meta.read_text())[1] for meta in metas}) == len(metas)
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert json.loads((PACKAGE / "package.json").read_text("utf-8"))["version"] == version
