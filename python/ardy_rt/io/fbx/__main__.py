"""Converts what is on standard input to standard output. The last line of standard error explains a failure."""

import os
import sys
from typing import NoReturn


def _convert(job: str, *arguments: str) -> NoReturn:
    content, output = sys.stdin.buffer.read(), sys.stdout.buffer
    try:
        if job == "write":
            from ardy_rt.io.fbx.writer import to_fbx

            output.write(to_fbx(content, arguments[0], float(arguments[1])))
        else:
            from ardy_rt.io.fbx.reader import to_gltf

            to_gltf(content, job == "animations").write_glb(output)
        output.flush()
    except Exception as error:
        print(" ".join(str(error).split()) or type(error).__name__, file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)  # A normal exit would free what `holding` holds.


if __name__ == "__main__":
    _convert(*sys.argv[1:])
