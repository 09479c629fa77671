"""Plays an action on a copy of an armature, in a scene of its own: the user's is not touched, and no mesh is posed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import bpy

Evaluate = Callable[[float], bpy.types.Object]


@contextmanager
def playing(armature: bpy.types.Object, slot: bpy.types.ActionSlot) -> Iterator[Evaluate]:
    """Gives a function from a frame to the evaluated copy. Bones without keys are at rest."""
    copy, scene = armature.copy(), bpy.data.scenes.new("ARDY stand-in")

    def evaluate(frame: float) -> bpy.types.Object:
        scene.frame_set(int(frame // 1), subframe=frame % 1)
        return copy.evaluated_get(scene.view_layers[0].depsgraph)

    try:
        copy.hide_viewport = False
        scene.collection.objects.link(copy)
        for bone in copy.pose.bones:
            bone.matrix_basis.identity()
        play(copy, slot)
        copy.animation_data.use_nla = False
        yield evaluate
    finally:
        bpy.data.batch_remove([copy, scene])


def play(item: bpy.types.Object, slot: bpy.types.ActionSlot) -> None:
    """Makes the slot's action the active one, at full strength."""
    animation = item.animation_data_create()
    animation.action = slot.id_data
    animation.action_slot = slot
    animation.action_blend_type, animation.action_influence = "REPLACE", 1
