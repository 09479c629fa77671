"""The panel's buttons."""

import tempfile
import warnings
from pathlib import Path

import bpy

_SECONDS_BETWEEN_PROMPTS = 2


def armature_of(context: bpy.types.Context) -> bpy.types.Object:
    """The active object, or the armature that moves it. None if there is neither."""
    item = context.object
    if item is not None and item.type != "ARMATURE":
        item = item.find_armature() or item.parent
    return item if item is not None and item.type == "ARMATURE" else None


class AddMannequin(bpy.types.Operator):
    """Add a skinned figure to try motions on"""

    bl_idname = "ardy.add_mannequin"
    bl_label = "Add Mannequin"
    bl_options = {"REGISTER", "UNDO"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        from .model import default_model

        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "mannequin.glb")
            default_model().generate("stand still", 1, seed=0).save(path)
            bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
        armature = armature_of(context)
        armature.location = context.scene.cursor.location
        standing = armature.animation_data.action
        armature.animation_data_clear()
        bpy.data.actions.remove(standing)
        return {"FINISHED"}


class _OnArmature(bpy.types.Operator):
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        armature = armature_of(context)
        if armature is None:
            cls.poll_message_set("Select a character or its armature")
        elif not armature.is_editable:
            cls.poll_message_set("The armature is linked: make a library override of it")
        elif armature.mode == "EDIT":
            cls.poll_message_set("Leave Edit Mode")
        elif armature.animation_data and armature.animation_data.use_tweak_mode:
            cls.poll_message_set("Stop tweaking the NLA strip")
        else:
            return True
        return False


class AddChange(_OnArmature):
    """Change to another prompt at a later frame"""

    bl_idname = "ardy.add_change"
    bl_label = "Add Prompt"

    def execute(self, context: bpy.types.Context) -> set[str]:
        settings = armature_of(context).ardy
        last = max([settings.frame_start, *(change.frame for change in settings.changes)])
        settings.changes.add().frame = last + round(_SECONDS_BETWEEN_PROMPTS * _rate_of(context.scene))
        return {"FINISHED"}


class RemoveChange(_OnArmature):
    """Take this prompt out of the timeline"""

    bl_idname = "ardy.remove_change"
    bl_label = "Remove Prompt"

    index: bpy.props.IntProperty(options={"HIDDEN"})

    def execute(self, context: bpy.types.Context) -> set[str]:
        armature_of(context).ardy.changes.remove(self.index)
        return {"FINISHED"}


class Generate(_OnArmature):
    """Make a new action for the armature. The action that it has now is kept in the file"""

    bl_idname = "ardy.generate"
    bl_label = "Generate"

    def execute(self, context: bpy.types.Context) -> set[str]:
        import ardy_rt

        from .actions import assign, write_action
        from .character import Character
        from .model import default_model, online_only_if_allowed
        from .shot import Shot

        armature, rate = armature_of(context), _rate_of(context.scene)
        settings = armature.ardy
        try:
            with warnings.catch_warnings(record=True) as caught, online_only_if_allowed():
                warnings.simplefilter("always", ardy_rt.MissedConstraintWarning)
                character = Character(armature, context.scene)
                shot = Shot(default_model(), character, settings, rate)
                motion = shot.motion()
            action = write_action(
                character, motion, shot.in_place(motion), settings.frame_start, settings.travel
            )
        except ardy_rt.ArdyError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        assign(action, armature)
        last = settings.frame_start + len(motion) - 1
        self.report({"INFO"}, f"Frames {settings.frame_start} to {last}: {', then '.join(shot.action_names)}")
        for each in caught:
            if issubclass(each.category, UserWarning):
                self.report({"WARNING"}, str(each.message))
        return {"FINISHED"}


def _rate_of(scene: bpy.types.Scene) -> float:
    return float(scene.render.fps / scene.render.fps_base)
