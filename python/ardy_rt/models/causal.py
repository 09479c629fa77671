"""The `causal` family, as the backends take it."""

from pathlib import Path

from ardy_rt import _core
from ardy_rt.backends.external_data import check_external_data
from ardy_rt.backends.graphs import Extent, GraphSet
from ardy_rt.errors import ArdyError
from ardy_rt.models.folder import WEIGHTS, ModelFolder, graph_file

_GRAPHS = ("condition", "denoise", "remember", "decode", "encode")
# One character, and the largest batch of clips or crowd members with three guidance branches each.
_PROFILES = [{"rows": Extent(1, 1, 4)}, {"rows": Extent(5, 32, 128)}]


class CausalFamily:
    cpu_precisions: tuple[str, ...] = ("fp32", "int8")
    most_threads = 4

    def __init__(self, folder: ModelFolder) -> None:
        self._folder = folder
        self.weights_files: tuple[Path, ...] = (folder.path / WEIGHTS,)

    def on_native(self, target: _core.NativeTarget) -> _core.Model:
        with self._folder.checking():
            return _core.load_model(self._folder.path, target)

    def on_graphs(self, runtime: _core.GraphRuntime) -> _core.Model:
        self._folder.check()
        return _core.load_causal_on_graphs(self._folder.path, runtime)

    def graphs(self, precision: str) -> GraphSet:
        folder = self._folder
        folder.check()  # before engines are built of the weights, and cached under their checksum
        files = {name: graph_file(name, precision) for name in _GRAPHS}
        if not all(file in folder.checksums for file in files.values()):
            raise ArdyError(
                f"{folder.path} has no ONNX graphs: add them with `ardy-rt export MODEL -o MODEL`"
            )
        graphs = {name: folder.verified(file) for name, file in files.items()}
        for path in graphs.values():
            check_external_data(path, WEIGHTS)
        return GraphSet(
            precision, graphs, {WEIGHTS: folder.path / WEIGHTS}, folder.checksums[WEIGHTS], _PROFILES
        )
