"""Resumes a fine-tune that began as a format 1 run, when the default model and the default recipe were others."""

from dataclasses import replace

from ardy_export.folder import read_networks, write_folder
from ardy_export.replacing import replacing_model
from ardy_rt.models.folder import ModelFolder
from ardy_train.data.dataset import Dataset
from ardy_train.training.base_model import BaseModel
from ardy_train.training.presets import fine_tuning
from ardy_train.training.recipe import Recipe
from ardy_train.training.run_folder import OPTIONS, RunFolder
from ardy_train.training.worker import Worker


def migrated_fine_tuning(
    run: RunFolder, base: BaseModel, is_default: bool, dataset: Dataset, worker: Worker
) -> tuple[BaseModel, Recipe]:
    """The base to go on from, and the recipe with the run's own options.

    If the default model is no longer the one that the run started from, the run's model so far stands in for it.
    """
    recorded = run.settings

    def write_stand_in() -> None:
        if not run.stand_in.exists():
            with run.locked(), replacing_model(run.stand_in) as staged:
                write_folder(*run.read(), staged)

    if is_default and recorded.get("base") not in (None, base.checksum) and run.denoiser.exists():
        worker.from_leader(write_stand_in)
        half_learned = {text for action in dataset.training.actions.values() for text in action.captions}
        base = BaseModel(ModelFolder(run.stand_in), read_networks, without=half_learned)
    options = {name: recorded[name] for name in OPTIONS if name in recorded}
    return base, replace(fine_tuning(base.networks.config), **options)
