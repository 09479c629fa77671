"""A whole evaluation, and the files that hold it."""

import json
import warnings
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from PIL import Image
from tqdm import tqdm

from ardy_rt import UnfamiliarPromptWarning
from ardy_rt.io.atomic import atomic_write
from ardy_train.evaluation.by_action import action_tables, sample_actions
from ardy_train.evaluation.control import control_tables
from ardy_train.evaluation.overall import overall_table
from ardy_train.evaluation.report import Table, as_json, markdown, plain_text
from ardy_train.evaluation.sheet import comparison_sheet
from ardy_train.evaluation.study import Study

FILES = FIGURES, TABLES, SHEET = "evaluation.json", "evaluation.md", "contact-sheet.png"
_FORMAT_VERSION = 1


@dataclass(frozen=True)
class Evaluation:
    """`about` says what was measured, and with which evaluator and settings."""

    about: dict[str, Any]
    main_tables: list[Table]
    action_tables: list[Table]
    sheet: Image.Image

    def figures(self) -> dict[str, Any]:
        tables = {table.key: as_json(table) for table in self.main_tables + self.action_tables}
        return {"format_version": _FORMAT_VERSION, **self.about, **tables}

    def summary(self) -> str:
        heading = (
            f"# Evaluation of {plain_text(self.about['model'])} on {plain_text(self.about['data'])}\n\n"
            f"FID, R-precision, diversity and switches are read by evaluator {self.about['evaluator']}, which was "
            "trained on this data. They are not comparable with published figures, or with another evaluator's. "
            "Counts are in brackets.\n"
        )
        if refused := self.about["refused"]:
            heading += f"\nThe model refuses {len(refused)} of the data's actions, so these are left out: "
            heading += f"{plain_text(', '.join(refused))}.\n"
        return "\n".join([heading, *map(markdown, self.main_tables)])

    def save(self, folder: Path) -> None:
        with atomic_write(folder / FIGURES) as file:
            file.write(json.dumps(self.figures(), indent=1, allow_nan=False).encode())
        with atomic_write(folder / TABLES) as file:
            file.write("\n".join([self.summary(), *map(markdown, self.action_tables)]).encode())
        with atomic_write(folder / SHEET) as file:
            self.sheet.save(file, "PNG")


def evaluate(study: Study, model_name: str, data_name: str) -> Evaluation:
    about = {
        "model": model_name,
        "data": data_name,
        "evaluator": study.evaluator.fingerprint(),
        "refused": study.refused,
        "settings": asdict(study.settings),
    }
    with (
        warnings.catch_warnings(action="ignore", category=UnfamiliarPromptWarning),
        tqdm(total=4, desc="measuring", leave=False, disable=None) as progress,
    ):
        main_tables = [overall_table(study)]
        progress.update()
        main_tables += control_tables(study)
        progress.update()
        actions = sample_actions(study)
        progress.update()
        return Evaluation(about, main_tables, action_tables(study, actions), comparison_sheet(actions))
