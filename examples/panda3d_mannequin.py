"""ardy-rt's mannequin as a skinned Panda3D character, posed from code."""

from typing import cast

import numpy as np
from panda3d import core as p3d

import ardy_rt
from ardy_rt.formats.mannequin import COLOURS, build_mannequin
from ardy_rt.formats.mesh import Mesh, build_mesh


class Mannequin:
    """A copy of `rig` under `parent`, whose axes must be ardy-rt's: metres, Y up. Its `node` is at its hips."""

    def __init__(
        self, rig: p3d.NodePath, skeleton: ardy_rt.Skeleton, parent: p3d.NodePath, scale: float
    ) -> None:
        self.node = rig.copy_to(parent)
        self.node.set_scale(scale)
        bundle = cast(p3d.Character, self.node.node()).get_bundle(0)
        self.controls = [p3d.NodePath(name) for name in skeleton.names]
        for control, offset in zip(self.controls, skeleton.offsets.tolist(), strict=True):
            control.set_pos(*offset)
            # The same as Actor.control_joint, for a character that was loaded from a file.
            bundle.control_joint(control.name, control.node())
        self.controls[0].set_pos(0, 0, 0)

    def show(self, pose: ardy_rt.LivePose) -> None:
        self.node.set_pos(*pose.positions[0].tolist())
        for control, (x, y, z, w) in zip(self.controls, pose.rotations.tolist(), strict=True):
            control.set_quat(p3d.Quat(w, x, y, z))


def build_rig(skeleton: ardy_rt.Skeleton) -> p3d.NodePath:
    """The joints and the skin, in the rest pose."""
    character = p3d.Character("mannequin")
    bundle = character.get_bundle(0)
    top = p3d.PartGroup(bundle, "<skeleton>")
    joints: list[p3d.CharacterJoint] = []
    blends = p3d.TransformBlendTable()  # blend i follows joint i alone
    for name, parent, offset in zip(skeleton.names, skeleton.parents, skeleton.offsets.tolist(), strict=True):
        above = joints[parent] if parent >= 0 else top
        joints.append(p3d.CharacterJoint(character, bundle, above, name, p3d.Mat4.translate_mat(*offset)))
        blends.add_blend(p3d.TransformBlend(p3d.JointVertexTransform(joints[-1]), 1.0))

    rig = p3d.NodePath(character)
    shapes = build_mannequin(skeleton)
    for name in sorted({shape.colour for shape in shapes}):
        skin = p3d.GeomNode(name)
        skin.add_geom(skinned_geom(build_mesh([shape for shape in shapes if shape.colour == name]), blends))
        red, green, blue = np.divide(COLOURS[name], 255)
        rig.attach_new_node(skin).set_color(red, green, blue)
    # Panda3D would cull by the rest pose, which a jump or a kick leaves.
    character.set_bounds(p3d.BoundingSphere((0, 0, 0), 1.5))
    character.set_final(True)
    return rig


def skinned_geom(mesh: Mesh, blends: p3d.TransformBlendTable) -> p3d.Geom:
    layout = p3d.GeomVertexFormat(p3d.GeomVertexFormat.get_v3n3())
    layout.add_array(p3d.GeomVertexArrayFormat("transform_blend", 1, p3d.Geom.NT_uint32, p3d.Geom.C_index))
    animation = p3d.GeomVertexAnimationSpec()
    animation.set_panda()
    layout.set_animation(animation)

    vertices = p3d.GeomVertexData("skin", p3d.GeomVertexFormat.register_format(layout), p3d.Geom.UH_static)
    vertices.modify_array_handle(0).copy_data_from(np.hstack([mesh.positions, mesh.normals], dtype="f4"))
    vertices.modify_array_handle(1).copy_data_from(mesh.joints.astype("u4"))
    table = p3d.TransformBlendTable(blends)
    table.set_rows(p3d.SparseArray.lower_on(len(mesh.joints)))
    vertices.set_transform_blend_table(table)

    triangles = p3d.GeomTriangles(p3d.Geom.UH_static)
    triangles.set_index_type(p3d.Geom.NT_uint32)
    triangles.modify_vertices().modify_handle().copy_data_from(mesh.triangles.astype("u4"))
    geom = p3d.Geom(vertices)
    geom.add_primitive(triangles)
    return geom
