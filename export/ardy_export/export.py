"""From a training run, or from a model folder, to a checked model folder with graphs."""

import json
import shutil
from pathlib import Path

from safetensors import SafetensorError

from ardy_export.causal_check import check_against_pytorch
from ardy_export.causal_graphs import graph_modules
from ardy_export.folder import write_folder, write_manifest
from ardy_export.onnx_graphs import write_graphs
from ardy_export.onnx_weights import stored_tensors
from ardy_export.rehearsing import rehearse_new_actions
from ardy_export.replacing import check_no_other_model, replacing_model
from ardy_rt.errors import ArdyError
from ardy_rt.loading import load
from ardy_rt.models.folder import MANIFEST, WEIGHTS, ModelFolder
from ardy_train.training.run_folder import RunFolder


def _write_weights(source: Path, folder: Path) -> None:
    if (source / MANIFEST).exists():
        for name in (MANIFEST, WEIGHTS, ModelFolder(source).text_file):
            shutil.copyfile(source / name, folder / name)
        return
    try:
        networks, prompts, topics = RunFolder(source).read()
    except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise ArdyError(f"the training run {source} is damaged: {' '.join(str(error).split())}") from error
    write_folder(networks, prompts, topics, folder)
    rehearse_new_actions(folder)


def export_model(source: Path, folder: Path, overwrite: bool = False) -> dict[str, float]:
    """Returns how far each backend is from PyTorch, in metres. On any failure `folder` stays as it was."""
    with replacing_model(folder) as staged:
        _write_weights(source, staged)
        # Finds weights that are not finite, or too large for fp16, before the slow part.
        load(staged, backend="cpu")
        manifest = json.loads((staged / MANIFEST).read_bytes())
        if not overwrite:
            check_no_other_model(
                folder, manifest, {name: staged / name for name in (WEIGHTS, ModelFolder(staged).text_file)}
            )
        graphs = write_graphs(graph_modules(staged), stored_tensors(staged / WEIGHTS), staged)
        write_manifest(staged, manifest, graphs)
        return check_against_pytorch(staged)
