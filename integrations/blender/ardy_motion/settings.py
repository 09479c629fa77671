"""What the user asks of an armature. It is kept on the object, and saved with the file."""

import bpy
from bpy.props import CollectionProperty, EnumProperty, IntProperty, PointerProperty, StringProperty


def _action_names(_self: object, _context: bpy.types.Context, _text: str) -> list[str]:
    from .model import default_model

    return sorted(default_model().actions)


def _prompt(default: str) -> object:
    return StringProperty(
        name="Prompt",
        description='What the character does: an action from the list, or a sentence such as "run, then jump"',
        default=default,
        search=_action_names,
    )


class Change(bpy.types.PropertyGroup):
    frame: IntProperty(name="Frame", description="Where this prompt takes over")
    prompt: _prompt("stand still")


class Settings(bpy.types.PropertyGroup):
    prompt: _prompt("walk")
    changes: CollectionProperty(type=Change)
    kind: EnumProperty(
        name="Kind",
        items=(
            ("CLIP", "Clip", "Play the prompts from start to end"),
            ("LOOP", "Loop", "Make whole cycles, whose last frame repeats the first"),
            ("ONCE", "Once", "Play a one-shot, such as a punch, from standing to standing"),
        ),
    )
    frame_start: IntProperty(name="Start Frame", description="The action's first frame", default=1)
    frames: IntProperty(
        name="Length",
        description="In frames. At 0, as long as the prompts, the path or the poses take",
        min=0,
    )
    seed: IntProperty(name="Seed", description="Each seed gives another take", min=0)
    path: PointerProperty(
        name="Path",
        description="A curve to follow over the floor, from its first point to its last",
        type=bpy.types.Object,
        poll=lambda _, item: item.type == "CURVE",
    )
    poses: PointerProperty(
        name="Poses",
        description="An action whose keyed frames are poses to pass through. It is left as it is",
        type=bpy.types.Action,
    )
    travel: EnumProperty(
        name="Travel",
        items=(
            ("ROOT", "Root Bone", "On the top bone above the hips, or on the hips if there is none"),
            ("HIPS", "Hips", "On the hips"),
            ("NONE", "In Place", "Leave the travel out"),
        ),
    )
    mapping: StringProperty(
        name="Bone Mapping",
        description='A JSON file that names bones which are not recognised: {"LeftArm": "Bone.012"}',
        subtype="FILE_PATH",
        options={"PATH_SUPPORTS_BLEND_RELATIVE"},
    )
