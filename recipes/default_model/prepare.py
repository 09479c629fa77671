"""Writes the default model's data as BVH files and a captions table, for `ardy-rt train` and `ardy-rt eval`.

python -m recipes.default_model.prepare MOCAP FOLDER
"""

import argparse
import csv
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ardy_rt import ArdyError
from ardy_rt.geometry.mirroring import mirrored_caption
from ardy_train.data.clip import Clip
from ardy_train.data.corpus import stretches
from ardy_train.data.measures import Measures
from ardy_train.humanoid import FPS
from recipes.default_model.actions import RULES, SETTINGS, UNCAPTIONED
from recipes.default_model.examples import Example, Row
from recipes.default_model.labelled import Label, labelled_examples, labelled_takes, lasting, read_labels
from recipes.default_model.mocap_sets import SEARCHED_SETS, SETS, Capture, read_set
from recipes.default_model.waving import keyframed_waves
from recipes.default_model.wordings import held_out_wordings, wordings

_COLUMNS = "action_name caption file start end part odds split kind weight layer plain mirror"
_SET_ODDS = {"reactidle": 0.05, "mesh2motion": 0.5}
_SHORTEST = {"jumping_jacks": 30, "salsa": 40, "(roam)": 20, "(anything)": 20}  # frames
_USUAL_SHORTEST = 14
_LABEL_WEIGHT = 0.75  # beside the weights of the actions that rules find
# Diagonal, sideways and backward travel.
_STRAFES = re.compile(r"cmu-rest/(40_0[2-5]|41_0[2-6]|69_(3[4-9]|4[2-5]|50|5[6-9])|102_2[2-8]|143_0[2-4])")
_JUMPS_ON_THE_MOVE = ("running_jump", "walking_jump")


def found_by_rules(take: Capture) -> Iterator[Example]:
    odds = _SET_ODDS.get(take.clip.name.partition("/")[0], 1.0)
    for clip in take.sound_parts():
        measures = Measures(clip)
        rows = [
            Row(name, start, stop, odds=odds)
            for name, rule in (RULES | UNCAPTIONED).items()
            if take.test or name not in ("wave_left", "wave_right")  # training has keyframed ones
            for start, stop in stretches(rule(measures), _SHORTEST.get(name, _USUAL_SHORTEST))
        ]
        yield Example(clip, rows, take.test)


def _frames_of(name: str, examples: list[Example]) -> int:
    names = name, mirrored_caption(name)
    return sum(
        row.stop - row.start
        for each in examples
        if not each.held_out
        for row in each.rows
        if row.action in names
    )


def _with_borrowed_rows(example: Example) -> Example:
    """Getting up is any way out of a posture, followed by standing. A jump that is steered is a running one."""
    rows = list(example.rows)
    for row in [] if example.held_out else example.rows:
        if row.action == "stand" or row.part == "exit":
            rows.append(replace(row, action="get_up"))
        elif row.action in _JUMPS_ON_THE_MOVE:
            rows.append(replace(row, action="jump", part="moving"))
    return replace(example, rows=rows)


def collect(takes: Mapping[str, Capture], labels: Mapping[str, Label]) -> list[Example]:
    labelled = labelled_takes(labels)
    examples: list[Example] = []
    for name, take in sorted(takes.items()):
        # Training has seen a test take that has labels, so evaluation cannot use it.
        if name.partition("/")[0] in SEARCHED_SETS and not (take.test and name in labelled):
            examples += found_by_rules(take)
        elif _STRAFES.fullmatch(name):
            clip, parts = lasting(take, 0, min(len(take.clip), 45 * FPS), "gait")
            examples.append(Example(clip, [Row("(roam)", start, stop, odds=0.5) for start, stop in parts]))
    examples += keyframed_waves([example for example in examples if not example.held_out])
    for name, label in labels.items():
        more = list(labelled_examples(name, label, SETTINGS.get(name, label)["kind"], takes))
        # What is added to a rule's action is played at least as often as what the rule found.
        odds = max(_frames_of(name, examples) / max(_frames_of(name, more), 1), 1) if name in RULES else 1
        examples += [replace(each, rows=[replace(row, odds=odds) for row in each.rows]) for each in more]
    return [_with_borrowed_rows(example) for example in examples if example.rows]


def _settings(name: str, labels: Mapping[str, Label]) -> dict[str, object]:
    if name in SETTINGS:
        return SETTINGS[name]
    label = labels[name]
    return {
        "kind": label["kind"],
        "weight": round(_LABEL_WEIGHT * label.get("weight", 0.6), 4),
        "layer": bool(label.get("upper")) and label["kind"] in ("hold", "once"),
        "plain": False,
        "mirror": not label.get("handed") and mirrored_caption(name) == name,
    }


def _cells(values: Mapping[str, object]) -> dict[str, object]:
    return {
        key: ("yes" if each else "no") if isinstance(each, bool) else each for key, each in values.items()
    }


def _centred(clip: Clip) -> Clip:
    """Someone who lies with their feet at z = 0 could be read as standing with Z up."""
    return replace(
        clip, root=clip.root - clip.root[clip.root[:, 1].argmin()] * np.array([1, 0, 1], np.float32)
    )


def write(examples: list[Example], labels: Mapping[str, Label], folder: Path) -> None:
    shown = {row.action for example in examples for row in example.rows}
    shown |= {mirrored_caption(name) for name in shown & set(SETTINGS)}
    unseen = held_out_wordings()
    rows: list[dict[str, object]] = []
    for name in (name for name in SETTINGS | dict(labels) if name in shown):
        rows.append({"action_name": name} | _cells(_settings(name, labels)))
        if name not in UNCAPTIONED:
            rows += [{"action_name": name, "caption": text} for text in wordings(name)]
            kept_back = unseen.get(name, []) + labels.get(name, {}).get("unseen", [])
            rows += [{"action_name": name, "caption": text, "split": "test"} for text in kept_back]
    counts: Counter[str] = Counter()
    for example in tqdm(examples, "writing", unit="file", leave=False, disable=None):
        counts[example.clip.name] += 1
        file = f"{example.clip.name}.{counts[example.clip.name]}.bvh"
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        _centred(example.clip).as_motion().save(folder / file)
        split = "test" if example.held_out else "train"
        for row in example.rows:
            times = {"start": row.start / FPS, "end": row.stop / FPS, "odds": f"{row.odds:.4g}"}
            rows.append({"action_name": row.action, "file": file, "part": row.part, "split": split} | times)
    # Written last, so that an interrupted run leaves nothing that could be trained on.
    with (folder / "captions.csv").open("w", encoding="utf-8", newline="") as table:
        writer = csv.DictWriter(table, _COLUMNS.split())
        writer.writeheader()
        writer.writerows(rows)


def prepare(mocap: Path, folder: Path) -> list[Example]:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ArdyError(f"{folder} is not an empty folder")
    labels = read_labels()
    labelled = labelled_takes(labels)

    def wanted(name: str) -> bool:
        return name.partition("/")[0] in SEARCHED_SETS or name in labelled or bool(_STRAFES.fullmatch(name))

    sets = tqdm(SETS, "reading", unit="set", leave=False, disable=None)
    examples = collect(
        {take.clip.name: take for name in sets for take in read_set(mocap / name, wanted)}, labels
    )
    write(examples, labels, folder)
    return examples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("mocap", metavar="MOCAP", type=Path, help="the folder of capture sets")
    parser.add_argument("folder", metavar="FOLDER", type=Path, help="a new or empty folder")
    arguments = parser.parse_args()
    try:
        examples = prepare(arguments.mocap, arguments.folder)
    except (ArdyError, OSError) as error:
        sys.exit(f"error: {error}")
    minutes = sum(len(example.clip) for example in examples) / FPS / 60
    print(f"wrote {len(examples)} files with {minutes:.0f} minutes of motion to {arguments.folder}")


if __name__ == "__main__":
    main()
