"""The base colours of a glTF character's materials."""

import base64
import io
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ardy_rt.checks import numbers
from ardy_rt.errors import ArdyError
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.io.gltf_accessors import item, read_accessor, read_view, trusting
from ardy_rt.io.gltf_file import GltfFile, Json
from ardy_rt.io.gltf_meshes import Primitive

GAMMA = 2.2
_LARGEST_TEXTURE = 512  # pixels on a side; a preview shows no more
_CLAMP, _MIRROR = 33071, 33648
_PLAIN = np.full((1, 1, 4), 255, np.uint8)

Pixels = NDArray[np.uint8]


@dataclass(frozen=True)
class Paint:
    """Each vertex has a tint and a place on the `texture`: `vertices` [V, 6] are sRGB, alpha, u and v."""

    vertices: Doubles
    texture: Pixels
    wraps: tuple[object, object]
    cutoff: float  # of alpha, below which there is a hole
    is_double_sided: bool

    def colours(self, values: Doubles) -> Doubles:
        """sRGB and alpha [N, 4] from 0 to 1, for `values` [N, 6] between those of vertices."""
        texels = []
        for place, wrap, size in zip(values[:, 4:].T, self.wraps, self.texture.shape[1::-1], strict=True):
            inside = place if wrap == _CLAMP else 1 - np.abs(place % 2 - 1) if wrap == _MIRROR else place % 1
            texels.append((inside * size).clip(0, size - 1).astype(np.intp))
        return np.asarray(values[:, :4] * self.texture[texels[1], texels[0]] / 255)


def paints_of(gltf: GltfFile, primitives: list[Primitive]) -> list[Paint]:
    textures: dict[int, Pixels] = {}
    with trusting("a material"):
        return [_paint(gltf, each, textures) for each in primitives]


def _paint(gltf: GltfFile, primitive: Primitive, textures: dict[int, Pixels]) -> Paint:
    described = primitive.described
    attributes, material = described["attributes"], {}
    if "material" in described:
        material = item(gltf, "materials", described["material"])
    surface = material.get("pbrMetallicRoughness", {})
    older = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
    vertices = np.zeros((len(primitive.points), 6))
    factor = older.get("diffuseFactor", surface.get("baseColorFactor", [1] * 4))
    vertices[:, :4] = numbers("a material's colour", factor, 4).clip(0, 1)
    if "COLOR_0" in attributes:
        tints = read_accessor(gltf, attributes["COLOR_0"], 3, 4)
        vertices[:, : tints.shape[1]] *= tints
    vertices[:, :3] = vertices[:, :3].clip(0, 1) ** (1 / GAMMA)

    pixels, sampler = _PLAIN, {}
    if used := older.get("diffuseTexture", surface.get("baseColorTexture")):
        texture = item(gltf, "textures", used["index"])
        sampler = item(gltf, "samplers", texture["sampler"]) if "sampler" in texture else {}
        source = texture.get("extensions", {}).get("EXT_texture_webp", texture).get("source")
        if source not in textures:
            textures[source] = _decoded(gltf, source)
        pixels, vertices[:, 4:] = textures[source], _texture_places(gltf, attributes, used)
    cutoffs = {"MASK": float(material.get("alphaCutoff", 0.5)), "BLEND": 0.3}
    return Paint(
        vertices,
        pixels,
        (sampler.get("wrapS"), sampler.get("wrapT")),
        cutoffs.get(material.get("alphaMode", "OPAQUE"), 0),
        bool(material.get("doubleSided")),
    )


def _texture_places(gltf: GltfFile, attributes: Json, used: Json) -> Doubles:
    change = used.get("extensions", {}).get("KHR_texture_transform", {})
    if (name := f"TEXCOORD_{change.get('texCoord', used.get('texCoord', 0))}") not in attributes:
        return np.zeros(2)
    places = read_accessor(gltf, attributes[name], 2) * np.array(change.get("scale", 1), float)
    cos, sin = np.cos(change.get("rotation", 0)), np.sin(change.get("rotation", 0))
    return np.asarray(places @ [[cos, -sin], [sin, cos]] + change.get("offset", 0))


def _decoded(gltf: GltfFile, index: int | None) -> Pixels:
    """Plain white for an image that cannot be decoded, such as KTX 2."""
    with suppress(ArdyError, OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        described = item(gltf, "images", index)
        if "uri" in described:
            data = base64.b64decode(described["uri"].partition(",")[2])
        else:
            data = bytes(read_view(gltf, described["bufferView"]))
        with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP")) as image:
            size = min(image.width, _LARGEST_TEXTURE), min(image.height, _LARGEST_TEXTURE)
            # Band by band, since resizing them together would blacken what an opaque material's alpha hides.
            bands = [band.resize(size, Image.Resampling.BOX) for band in image.convert("RGBA").split()]
            return np.asarray(Image.merge("RGBA", bands))
    return _PLAIN
