"""Writes Native.cs from the C header, and a .meta file for each asset that lacks one. Run it after changing either."""

import re
import uuid
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
HEADER = PACKAGE.parents[1] / "csrc/capi/include/ardy_rt.h"
NATIVE = PACKAGE / "Runtime/Bindings/Native.cs"

_TYPES = {
    "void": "void",
    "char": "byte",
    "uint8_t": "byte",
    "int32_t": "int",
    "uint32_t": "uint",
    "int64_t": "long",
    "uint64_t": "ulong",
    "float": "float",
    "double": "double",
    "ardy_status": "int",
    "ardy_member": "long",
}
_HANDLES = {
    "ardy_model": "Model",
    "ardy_rig": "Rig",
    "ardy_terrain": "HeightField",
    "ardy_crowd": "Crowd",
    "ardy_recording": "Recording",
    "ardy_snapshot": "IntPtr",
}
_FRAME = """\
// Generated from ardy_rt.h by Tools~/generate.py. That header says what everything here means.
using System;
using System.Runtime.InteropServices;

namespace Ardy
{{
    /// <summary>The C API as it is. Its structs are blittable, and its text is UTF-8.</summary>
    public static unsafe class Native
    {{
        const string Library = "ardy_rt";
        const CallingConvention C = CallingConvention.Cdecl;

{}
    }}
}}
"""


def _declared(declaration: str, is_owner: bool = False) -> str:
    """In C#. An owner is passed as its SafeHandle, which cannot be freed during the call."""
    words = [word for word in re.findall(r"\w+|\[\d+]", declaration) if word != "const"]
    kind, name, *length = words
    stars = declaration.count("*")
    if kind in _HANDLES:
        return f"{_HANDLES[kind] if is_owner else 'IntPtr'}{'*' * (stars - 1)} {name}"
    own = kind if kind.startswith("ardy_") and kind not in _TYPES else _TYPES[kind]
    return f"{'fixed ' * len(length)}{own}{'*' * stars} {name}{''.join(length)}"


def bindings(header: str) -> str:
    code = re.sub(r"/\*.*?\*/", "", header, flags=re.DOTALL)
    lines = [
        f"public const int {name} = {value};" for name, value in re.findall(r"(ARDY_\w+) = (\d+)", code)
    ] + [
        f"public const double {name} = {value};"
        for name, value in re.findall(r"#define (ARDY_\w+) (\d+\.\d+)", code)
    ]
    for name, body in re.findall(r"typedef struct (\w+) {(.*?)}", code, re.DOTALL):
        fields = [f"    public {_declared(field)};" for field in body.split(";")[:-1]]
        lines += ["", "[StructLayout(LayoutKind.Sequential)]", f"public struct {name}", "{", *fields, "}"]
    for head, listed in re.findall(r"^ARDY_API ([^(]+)\(([^)]*)\);", code, re.MULTILINE):
        arguments = [
            _declared(argument, place == 0 and not head.endswith("_destroy"))
            for place, argument in enumerate(listed.split(",") if listed != "void" else [])
        ]
        lines += [
            "",
            "[DllImport(Library, CallingConvention = C)]",
            f"public static extern {_declared(head)}({', '.join(arguments)});",
        ]
    return _FRAME.format("\n".join(f"        {line}".rstrip() for line in lines))


def assets() -> list[Path]:
    """All that Unity imports. It ignores whatever has no .meta file in a package that it cannot write to."""
    return [
        path
        for path in sorted(PACKAGE.rglob("*"))
        if "~" not in str(path.relative_to(PACKAGE)) and path.suffix != ".meta"
    ]


def main() -> None:
    NATIVE.write_text(bindings(HEADER.read_text("utf-8")), "utf-8", newline="\n")
    for asset in assets():
        # Scenes refer to a script by its GUID, so one that exists must never change.
        if not (meta := Path(f"{asset}.meta")).exists():
            folder = "folderAsset: yes\n" if asset.is_dir() else ""
            meta.write_text(
                f"fileFormatVersion: 2\nguid: {uuid.uuid4().hex}\n{folder}", "utf-8", newline="\n"
            )


if __name__ == "__main__":
    main()
