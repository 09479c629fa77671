"""The tab in the 3D viewport's sidebar."""

import bpy

from .operators import AddChange, AddMannequin, Generate, RemoveChange, armature_of


class Panel(bpy.types.Panel):
    bl_idname = "ARDY_PT_motion"
    bl_label = "ARDY Motion"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "ARDY"

    def draw(self, context: bpy.types.Context) -> None:
        layout, armature = self.layout, armature_of(context)
        if armature is None:
            layout.label(text="Select a character or its armature", icon="ARMATURE_DATA")
            layout.operator(AddMannequin.bl_idname, icon="ADD")
            return
        settings = armature.ardy
        row = layout.row(align=True)
        row.prop(settings, "prompt", text="")
        row.operator(AddChange.bl_idname, text="", icon="ADD")
        for index, change in enumerate(settings.changes):
            row = layout.row(align=True)
            row.prop(change, "frame")
            row.prop(change, "prompt", text="")
            row.operator(RemoveChange.bl_idname, text="", icon="X").index = index
        layout.prop(settings, "kind", expand=True)
        column = layout.column()
        column.use_property_split, column.use_property_decorate = True, False
        for name in ("frame_start", "frames", "seed", "path", "poses", "travel", "mapping"):
            column.prop(settings, name)
        layout.operator(Generate.bl_idname, icon="PLAY")
