"""Builds the Blender extension's zip, for this system and for the Blenders that have this version of Python."""

import argparse
import json
import platform
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parent / "ardy_motion"
ROOT = SOURCE.parents[2]
MANIFEST = "blender_manifest.toml"

# By Python: the first Blender that we run in, the first that has another Python, and the oldest NumPy among them.
BLENDERS = {(3, 11): ("4.5.0", "5.1.0", "1.26.4"), (3, 13): ("5.1.0", None, "2.2.0")}
# Those of ardy-rt's dependencies that generating imports. Blender has its own NumPy, which a wheel would shadow.
NEEDED = ("huggingface-hub", "onnxruntime", "psutil", "pyyaml", "safetensors", "tokenizers")
SYSTEMS = {"linux": "linux", "darwin": "macos", "win32": "windows"}


def pip(*arguments: str | Path) -> None:
    if subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments]).returncode:
        sys.exit(f"pip {arguments[0]} failed")


def build(wheel: Path | None, output: Path, scratch: Path) -> Path:
    first, after_last, numpy = BLENDERS[sys.version_info[:2]]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    needed = [line for line in project["dependencies"] if line.startswith(NEEDED)]
    pip("download", "--only-binary=:all:", "--dest", scratch, f"numpy=={numpy}", *needed)
    pip("wheel", "--no-deps", "--wheel-dir", scratch, wheel or ROOT)
    wheels = sorted(set(scratch.glob("*.whl")) - set(scratch.glob("numpy-*")))

    machine = "x64" if platform.machine().lower() in ("x86_64", "amd64") else "arm64"
    system = f"{SYSTEMS[sys.platform]}-{machine}"
    fields = {
        "version": project["version"],
        "blender_version_min": first,
        "blender_version_max": after_last,
        "platforms": [system],
        "wheels": [f"./wheels/{each.name}" for each in wheels],
    }
    header = "".join(f"{key} = {json.dumps(value)}\n" for key, value in fields.items() if value)
    output.mkdir(parents=True, exist_ok=True)
    path = output / f"{SOURCE.name}-{project['version']}-py3{sys.version_info.minor}-{system}.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(MANIFEST, header + (SOURCE / MANIFEST).read_text(encoding="utf-8"))
        for file in (*sorted(SOURCE.glob("*.py")), ROOT / "LICENSE", ROOT / "NOTICE"):
            archive.write(file, file.name)
        for file in wheels:
            archive.write(file, f"wheels/{file.name}")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wheel", type=Path, help="a wheel of ardy-rt to pack, in place of compiling one")
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "dist", help="the folder for the zip")
    arguments = parser.parse_args()
    if sys.version_info[:2] not in BLENDERS:
        sys.exit("run this with your Blender's version of Python: 3.11 for 4.5 and 5.0, and 3.13 from 5.1 on")
    with tempfile.TemporaryDirectory() as scratch:
        print(build(arguments.wheel, arguments.output, Path(scratch)))


if __name__ == "__main__":
    main()
