"""A part as an ONNX file with fixed shapes, in fp32 or int8. Files are kept, since making them takes minutes."""

import ast
import hashlib
import inspect
import logging
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import onnx
import onnxruntime
import onnxscript.optimizer
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor

from ardy_export.onnx_graphs import quiet_exporter
from contest.work import Part, Work

_FILE = "part.onnx"
_OPSET = 20  # the first with Gelu
_NO_LIMIT = 2**40


def _kept(folder: Path, write: Callable[[Path], object]) -> Path:
    """The file in `folder`, which appears whole or not at all. It replaces older versions of itself."""
    if not folder.exists():
        for stale in folder.parent.glob(f"{folder.name.rpartition('.')[0]}.*"):
            shutil.rmtree(stale)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            (made := Path(scratch, "made")).mkdir()
            write(made / _FILE)
            made.rename(folder)
    return folder / _FILE


def _export(part: Part, examples: Sequence[Tensor], path: Path) -> None:
    with quiet_exporter():
        program = torch.onnx.export(
            part.eval(),
            tuple(examples),
            dynamo=True,
            optimize=False,
            verbose=False,
            opset_version=_OPSET,
            input_names=part.inputs,
            output_names=[f"out_{name}" for name in part.outputs],
        )
    assert program is not None
    # The quantiser takes only weights that are constants already, and not slices or transposes of them.
    onnxscript.optimizer.optimize(program.model, input_size_limit=_NO_LIMIT, output_size_limit=_NO_LIMIT)
    program.save(path, external_data=True)


def _quantise(source: Path, path: Path) -> None:
    """The transformers' layers, by channel. The embeddings and outputs would add error and save no time."""
    graph = onnx.load(source, load_external_data=False).graph
    in_layers = [
        node.name
        for node in graph.node
        if any(entry.key == "namespace" and "._Layer" in entry.value for entry in node.metadata_props)
    ]
    logging.disable(logging.WARNING)  # its advice to optimise first, which has been done
    try:
        quantize_dynamic(
            source,
            path,
            op_types_to_quantize=["MatMul"],
            nodes_to_exclude=[node.name for node in graph.node if node.name not in in_layers],
            per_channel=True,
            reduce_range=True,  # without it, AVX2's 16-bit sums saturate
            weight_type=QuantType.QInt8,
            use_external_data_format=True,
        )
    finally:
        logging.disable(logging.NOTSET)


def _code(part: Part) -> list[str]:
    """The syntax of this file and of the peers' files that define the part, so that a change to them is noticed."""
    modules = {__name__, *(type(each).__module__ for each in part.modules())}
    own = sorted(name for name in modules if name.startswith(f"{__package__}."))
    return [ast.dump(ast.parse(inspect.getsource(sys.modules[name]))) for name in own]


def _digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:12]


def onnx_file(cache: Path, work: Work, part: Part, examples: Sequence[Tensor], precision: str) -> Path:
    # By shapes, so that works share the parts that they have in common.
    stem = f"{type(part).__name__.lower()}-{_digest([example.shape for example in examples])}"
    digest = _digest(work.weights_id, torch.__version__, onnxruntime.__version__, _code(part))
    full = _kept(cache / "onnx" / f"{stem}-fp32.{digest}", lambda path: _export(part, examples, path))
    if precision == "fp32":
        return full
    return _kept(cache / "onnx" / f"{stem}-int8.{digest}", lambda path: _quantise(full, path))
