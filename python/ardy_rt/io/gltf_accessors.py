"""The arrays in a glTF file's buffers, checked before they are trusted."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ardy_rt.errors import ArdyError
from ardy_rt.io.gltf_file import GltfFile, Json

_COMPONENTS = {5120: "<i1", 5121: "<u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_MOST_IMPLIED_ROWS = 2**22  # of an accessor without a view, which the file's size does not bound


@contextmanager
def trusting(subject: str) -> Iterator[None]:
    """For code that reads JSON as the specification has it. What breaks that code is reported as damage."""
    try:
        yield
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        raise ArdyError(f"{subject} is damaged") from error


def item(gltf: GltfFile, kind: str, index: Any) -> Json:
    """An object in one of the document's lists."""
    items = gltf.document.get(kind, [])
    if type(index) is not int or not 0 <= index < len(items) or not isinstance(items[index], dict):
        raise ArdyError(f"{index!r:.20} is not among its {kind}")
    return dict(items[index])


def read_view(gltf: GltfFile, index: int) -> memoryview:
    view = item(gltf, "bufferViews", index)
    with trusting(f"buffer view {index}"):
        buffer = item(gltf, "buffers", view["buffer"])
        if any(name.endswith("meshopt_compression") for name in buffer.get("extensions", {})):
            raise ArdyError("its data is compressed with meshopt")
        data = base64.b64decode(buffer["uri"].partition(",")[2]) if view["buffer"] else gltf.binary
        start, size = view.get("byteOffset", 0), view["byteLength"]
        if not 0 <= start <= start + size <= len(data):
            raise ArdyError(f"buffer view {index} runs past its buffer")
        return memoryview(data)[start : start + size]


def read_accessor(gltf: GltfFile, index: int, *widths: int) -> NDArray[Any]:
    """A copy [count, width] of its values, with one of the `widths`. Normalised integers become floats."""
    accessor = item(gltf, "accessors", index)
    with trusting(f"accessor {index}"):
        count, width = accessor["count"], _WIDTHS[accessor["type"]]
        dtype = np.dtype(_COMPONENTS[accessor["componentType"]])
        if width not in widths:
            raise ArdyError(f"accessor {index} has the wrong type, {accessor['type']}")
        if "bufferView" in accessor or count > _MOST_IMPLIED_ROWS:
            values = _rows(gltf, accessor, count, width, dtype)
        else:
            values = np.zeros((count, width), dtype)
        if sparse := accessor.get("sparse"):
            places = sparse["indices"]
            rows = _rows(gltf, places, sparse["count"], 1, np.dtype(_COMPONENTS[places["componentType"]]))
            values[rows[:, 0]] = _rows(gltf, sparse["values"], sparse["count"], width, dtype)
    if dtype.kind == "f" and not np.isfinite(values).all():
        raise ArdyError(f"accessor {index} holds numbers that are not finite")
    if dtype.kind != "f" and accessor.get("normalized"):
        return np.asarray(np.maximum(values / np.float32(np.iinfo(dtype).max), -1))
    return values


def _rows(gltf: GltfFile, place: Json, count: int, width: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    data, start = read_view(gltf, place["bufferView"]), place.get("byteOffset", 0)
    size = width * dtype.itemsize
    stride = max(item(gltf, "bufferViews", place["bufferView"]).get("byteStride", 0), size)
    if start < 0 or start + (count - 1) * stride + size > len(data):
        raise ValueError("it runs past its view")
    return np.ndarray((count, width), dtype, data, start, (stride, dtype.itemsize)).copy()
