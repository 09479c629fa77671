"""The few calls of Assimp's C API that turn a .glb into a binary FBX file."""

import ctypes
from collections.abc import Mapping
from ctypes import POINTER, Structure, c_char, c_char_p, c_double, c_float, c_int, c_size_t, c_uint, c_void_p

from ardy_rt.errors import ArdyError

_GLOBAL_SCALE = 0x8000000  # aiProcess_GlobalScale


class _String(Structure):
    _fields_ = (("length", c_uint), ("data", c_char * 1024))


class _Entry(Structure):
    _fields_ = (("type", c_int), ("data", c_void_p))


class _Metadata(Structure):
    _fields_ = (("count", c_uint), ("keys", POINTER(_String)), ("values", POINTER(_Entry)))


class _List(Structure):
    _fields_ = (("count", c_uint), ("items", c_void_p))


class _Scene(Structure):
    """The start of aiScene: its flags and root, and lists from meshes to cameras."""

    _fields_ = (("lists", _List * 7), ("metadata", POINTER(_Metadata)))


class _Blob(Structure):
    _fields_ = (("size", c_size_t), ("data", c_void_p))


Setting = int | float | tuple[float, float, float]


def convert(library: str, glb: bytes, scale: float, settings: Mapping[str, Setting]) -> bytes:
    """Lengths are multiplied by `scale`. The `settings` are FBX's GlobalSettings. Nothing is freed."""
    assimp = ctypes.CDLL(library)
    assimp.aiCreatePropertyStore.restype = c_void_p
    assimp.aiImportFileFromMemoryWithProperties.restype = POINTER(_Scene)
    assimp.aiExportSceneToBlob.restype = POINTER(_Blob)
    assimp.aiGetErrorString.restype = c_char_p
    options = c_void_p(assimp.aiCreatePropertyStore())
    assimp.aiSetImportPropertyFloat(options, b"GLOBAL_SCALE_FACTOR", c_float(scale))
    scene = assimp.aiImportFileFromMemoryWithProperties(glb, c_uint(len(glb)), _GLOBAL_SCALE, b"glb", options)
    if not scene:
        raise ArdyError(assimp.aiGetErrorString().decode(errors="replace"))
    values = [_typed(value) for value in settings.values()]
    scene.contents.metadata = ctypes.pointer(
        _Metadata(
            len(settings),
            (_String * len(settings))(*(_String(len(key), key.encode()) for key in settings)),
            (_Entry * len(settings))(*(_Entry(kind, ctypes.addressof(value)) for kind, value in values)),
        )
    )
    if not (blob := assimp.aiExportSceneToBlob(scene, b"fbx", 0)):
        raise ArdyError("its exporter gave no reason")
    return ctypes.string_at(blob.contents.data, blob.contents.size)


def _typed(value: Setting) -> "tuple[int, c_int | c_double | ctypes.Array[c_float]]":
    """With its aiMetadataType."""
    if isinstance(value, tuple):
        return 6, (c_float * 3)(*value)
    return (1, c_int(value)) if isinstance(value, int) else (4, c_double(value))
