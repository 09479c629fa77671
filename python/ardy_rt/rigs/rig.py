"""A user's own character."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from ardy_rt.checks import StrPath
from ardy_rt.errors import ArdyError
from ardy_rt.geometry.conventions import metres_in
from ardy_rt.io.extensions import SCENES, reading
from ardy_rt.rigs.mapping import as_mapping

if TYPE_CHECKING:
    from ardy_rt.rigs.bvh_rig import BvhRig
    from ardy_rt.rigs.gltf_rig import GltfRig


class Rig:
    """Made by `load` or `from_joints`. It holds its whole file, and never changes, so threads may share it.

    `skeleton` runs from the hips down, in metres with Y up, and each joint keeps the axes that it has in the file.
    """

    def __init__(self, path: Path, contents: "GltfRig | BvhRig", fingers: bool = True) -> None:
        self.path = path
        self.contents = contents
        self.skeleton = contents.skeleton
        self.fingers = fingers

    def __repr__(self) -> str:
        return f"Rig({self.path.name!r}, {len(self.skeleton)} joints)"

    @staticmethod
    def load(
        path: StrPath,
        *,
        mapping: Mapping[str, str] | StrPath | None = None,
        units: str | None = None,
        up: str | None = None,
        fingers: bool = True,
    ) -> "Rig":
        """Reads a rigged .glb, .gltf, .vrm or .fbx, or a .bvh.

        `mapping`, or the JSON file that holds it, names joints that are not recognised: {"LeftArm": "Bone.012"}.
        `units` and `up` are for a BVH file that does not give them away.
        Without `fingers`, they stay at rest and get no keys, which leaves them to the engine's other layers.
        """
        from ardy_rt.io import fbx
        from ardy_rt.io.gltf_file import read_gltf
        from ardy_rt.rigs.bvh_rig import read_bvh_rig
        from ardy_rt.rigs.gltf_rig import find_gltf_rig

        file, named = Path(path), as_mapping(mapping)
        with reading(path, (*SCENES, ".bvh")) as extension:
            if extension == ".bvh":
                bvh = read_bvh_rig(file, None if units is None else metres_in(units), up, named)
                return Rig(file, bvh, bool(fingers) and bvh.can_turn_fingers())
            if units is not None or up is not None:
                raise ArdyError(f"units and up are for .bvh files; {extension} says what it is in")
            try:
                gltf = fbx.read_character(file.read_bytes()) if extension == ".fbx" else read_gltf(file)
                return Rig(file, find_gltf_rig(gltf, named), bool(fingers))
            except ArdyError as error:
                raise ArdyError(f"{file}: {error}") from error

    @staticmethod
    def from_joints(
        names: Sequence[str],
        parents: ArrayLike,
        offsets: ArrayLike,
        *,
        rest_rotations: ArrayLike | None = None,
        mesh: tuple[ArrayLike, ArrayLike, ArrayLike] | None = None,
        mapping: Mapping[str, str] | StrPath | None = None,
        fingers: bool = True,
    ) -> "Rig":
        """The rig that a glTF file of these joints would give. Its `path` is empty.

        The joints may be in any order, and `parents` [J] is -1 for those at the top. `offsets` [J, 3], in metres,
        and `rest_rotations` [J, 4] are the rest pose, in the parent's axes. `mesh` is the skin at rest, or just the
        feet's: points [V, 3] in the world, triangles [F, 3] and weights [V, J]. The other keywords are as in `load`.
        """
        from ardy_rt.io.gltf_joints import add_mesh, file_of_joints
        from ardy_rt.rigs.gltf_rig import find_gltf_rig

        file = file_of_joints(names, parents, offsets, rest_rotations)
        if mesh is not None:
            add_mesh(file, *mesh)
        return Rig(Path(), find_gltf_rig(file, as_mapping(mapping)), bool(fingers))
