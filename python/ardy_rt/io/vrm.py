"""The human bones that a VRM file declares."""

from ardy_rt.errors import ArdyError
from ardy_rt.io.gltf_file import Json

VRM_0, VRM_1, VRM_ANIMATION = "VRM", "VRMC_vrm", "VRMC_vrm_animation"

_OLD_THUMB = {"ThumbProximal": "ThumbMetacarpal", "ThumbIntermediate": "ThumbProximal"}
_RENAMED = {side + old: side + new for side in ("left", "right") for old, new in _OLD_THUMB.items()}


def human_bones(document: Json) -> dict[str, int]:
    """Nodes by their names in VRM 1.0, also for VRM 0.x. Empty for plain glTF."""
    try:
        extensions = document.get("extensions", {})
        if newer := next((name for name in (VRM_1, VRM_ANIMATION) if name in extensions), None):
            bones = extensions[newer]["humanoid"]["humanBones"]
        elif VRM_0 in extensions:
            listed = extensions[VRM_0]["humanoid"]["humanBones"]
            bones = {_RENAMED.get(bone["bone"], bone["bone"]): bone for bone in listed}
        else:
            return {}
        nodes = {name: bone.get("node", -1) for name, bone in bones.items() if bone and name.isalpha()}
    except (AttributeError, KeyError, TypeError) as error:
        raise ArdyError("its VRM extension has no usable humanoid.humanBones") from error
    # VRM 0.x exporters mark a missing bone with -1.
    return {name: node for name, node in nodes.items() if node != -1}


def faces_backward(document: Json) -> bool:
    """A VRM 0.x avatar faces -Z, and its players turn it round."""
    extensions = document.get("extensions", {})
    return VRM_0 in extensions and VRM_1 not in extensions
