"""Animates a humanoid armature from a text prompt. ardy_rt is imported on first use, to keep start-up short."""

import bpy

from . import operators, panel, settings

_CLASSES = (
    settings.Change,
    settings.Settings,
    operators.AddMannequin,
    operators.AddChange,
    operators.RemoveChange,
    operators.Generate,
    panel.Panel,
)
_register_classes, _unregister_classes = bpy.utils.register_classes_factory(_CLASSES)


def register() -> None:
    _register_classes()
    bpy.types.Object.ardy = bpy.props.PointerProperty(type=settings.Settings)


def unregister() -> None:
    del bpy.types.Object.ardy
    _unregister_classes()
