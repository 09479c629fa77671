"""A glTF 2.0 file in memory, as its JSON and one binary buffer. What is not understood is kept as it is."""

import base64
import json
import math
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import numpy as np
from numpy.typing import ArrayLike

from ardy_rt.errors import ArdyError
from ardy_rt.limits import LARGEST_FILE, check_limit

Json = dict[str, Any]

SIGNATURE = {"generator": "ardy-rt"}
_COMPONENT_TYPES = {"<u2": 5123, "<u4": 5125, "<f4": 5126}
_ELEMENT_TYPES = {(): "SCALAR", (2,): "VEC2", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}
_LISTS = ("accessors", "animations", "buffers", "bufferViews", "images", "nodes", "scenes", "skins")
_DATA_URI = "data:application/octet-stream;base64,"
_LARGEST_GLB = 2**32 - 1


@dataclass
class GltfFile:
    """`binary` is buffer 0, and the document refers to no other file."""

    document: Json
    binary: bytearray

    def copy(self) -> "GltfFile":
        return GltfFile(json.loads(json.dumps(self.document)), self.binary.copy())

    def append(self, kind: str, item: Json) -> int:
        """Adds to one of the document's lists, and returns the item's index."""
        self.document.setdefault(kind, []).append(item)
        return len(self.document[kind]) - 1

    def add_view(self, data: bytes, **more: int) -> int:
        self.binary += bytes(-len(self.binary) % 4)
        view = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data), **more}
        self.binary += data
        return self.append("bufferViews", view)

    def add_accessor(self, values: ArrayLike, dtype: str = "<f4", bounds: bool = False, **view: int) -> int:
        array = np.asarray(values, dtype=dtype)
        accessor = {
            "bufferView": self.add_view(array.tobytes(), **view),
            "componentType": _COMPONENT_TYPES[dtype],
            "count": len(array),
            "type": _ELEMENT_TYPES[array.shape[1:]],
        }
        if bounds:
            rows = array.reshape(len(array), -1)
            accessor |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        return self.append("accessors", accessor)

    def write_glb(self, file: BinaryIO) -> None:
        text = self._text()
        text += b" " * (-len(text) % 4)
        padding = bytes(-len(self.binary) % 4)
        size = 12 + 8 + len(text) + 8 + len(self.binary) + len(padding)
        check_limit("the .glb", size, "bytes", _LARGEST_GLB)
        file.write(struct.pack("<4sIII4s", b"glTF", 2, size, len(text), b"JSON") + text)
        file.write(struct.pack("<I4s", len(self.binary) + len(padding), b"BIN\0"))
        file.writelines((self.binary, padding))

    def write_gltf(self, file: BinaryIO) -> None:
        file.write(self._text(uri=_DATA_URI + base64.b64encode(self.binary).decode()))

    def _text(self, **place: str) -> bytes:
        first, *others = self.document.get("buffers") or [{}]
        buffers = [first | {"byteLength": len(self.binary), **place}, *others]
        text = json.dumps(self.document | {"buffers": buffers}, separators=(",", ":"), ensure_ascii=False)
        return text.encode(errors="replace")


def read_gltf(path: Path) -> GltfFile:
    """Reads .glb, .vrm or .gltf, with the buffers and images that it names in its own folder."""
    return parse_gltf(path.read_bytes(), path.parent)


def parse_gltf(data: bytes, folder: Path | None, *, images: bool = True) -> GltfFile:
    """Without a `folder` it can name no other file. Without `images`, those are left unread."""
    text, chunk = _chunks(data) if data.startswith(b"glTF") else (data, None)
    document = _parse(text)
    resources = _Resources(folder, len(data))
    gltf = GltfFile(document, bytearray())
    for index, buffer in enumerate(document.get("buffers", [])):
        content = resources.fetch(buffer.pop("uri")) if "uri" in buffer else None
        if index == 0:
            gltf.binary += (chunk or b"") if content is None else content
            if type(length := buffer.get("byteLength")) is not int or not 0 <= length <= len(gltf.binary):
                raise ArdyError(f"buffer 0 promises {length!r:.20} bytes, but has {len(gltf.binary)}")
        elif content is not None:
            buffer["uri"] = _DATA_URI + base64.b64encode(content).decode()
    for image in document.get("images", []) if images else ():
        if "uri" in image and not str(image["uri"]).startswith("data:"):
            uri = image.pop("uri")
            image["bufferView"] = gltf.add_view(resources.fetch(uri))
            image.setdefault("mimeType", "image/" + Path(uri).suffix[1:].lower().replace("jpg", "jpeg"))
    return gltf


def _chunks(data: bytes) -> tuple[bytes, bytes | None]:
    version, size = struct.unpack_from("<II", data.ljust(12, b"\0"), 4)
    if version != 2:
        raise ArdyError(f"it is glTF version {version}, and only 2 is read")
    chunks: dict[bytes, bytes] = {}
    start = 12
    while start < size and len(chunks) < 2:
        header = data[start : start + 8].ljust(8, b"\0")
        length, kind = struct.unpack("<I4s", header)
        start += 8 + length
        if start > len(data) or kind in chunks:
            raise ArdyError("it is cut short or damaged")
        chunks[kind] = data[start - length : start]
    return chunks.get(b"JSON", b""), chunks.get(b"BIN\0")


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text:.20} is not a finite number")
    return number


def _parse(text: bytes) -> Json:
    try:
        document = json.loads(text.rstrip(b"\0"), parse_float=_finite, parse_constant=_finite)
    except (ValueError, RecursionError) as error:
        raise ArdyError(f"it is not glTF: {error}") from error
    asset = document.get("asset") if isinstance(document, dict) else None
    if not isinstance(asset, dict) or not str(asset.get("version")).startswith("2"):
        raise ArdyError("it is not glTF 2")
    for kind in _LISTS:
        items = document.get(kind, [])
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise ArdyError(f"its {kind} must be a list of objects")
    return dict(document)


class _Resources:
    """Fetches what URIs name: their own data, or files in the glTF's folder and below it."""

    def __init__(self, folder: Path | None, bytes_so_far: int) -> None:
        self._folder, self._total = folder and folder.resolve(), bytes_so_far

    def fetch(self, uri: object) -> bytes:
        if not isinstance(uri, str):
            raise ArdyError(f"a uri must be text, not {uri!r:.40}")
        try:
            if uri.startswith("data:"):
                return base64.b64decode(uri.partition(",")[2], validate=True)
            return self._read(uri)
        except (OSError, ValueError, RuntimeError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise ArdyError(f"cannot load {uri!r:.120}: {cause}") from error

    def _read(self, uri: str) -> bytes:
        if self._folder is None:
            raise ArdyError(f"it needs the file {uri!r:.120}; unpack the archive, or export one .glb")
        name = unquote(uri).replace("\\", "/")
        # Tested before any look at the disk: on Windows, merely resolving //host/share calls that host.
        elsewhere = ":" in name or name.startswith("/")
        if elsewhere or not (file := (self._folder / name).resolve()).is_relative_to(self._folder):
            raise ArdyError(f"{uri!r:.120} is outside its folder; export the character as one .glb")
        if not file.is_file():
            raise ArdyError(f"it needs the file {name!r:.120}, which is missing")
        self._total += file.stat().st_size
        check_limit("it, with the files that it names,", self._total, "bytes", LARGEST_FILE)
        return file.read_bytes()
