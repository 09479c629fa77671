"""Text files that users write."""

import os
from pathlib import Path

from ardy_rt.atomic import StrPath
from ardy_rt.errors import ArdyError
from ardy_rt.limits import LARGEST_FILE, check_file_size


def read_text(path: StrPath, limit: int = LARGEST_FILE) -> str:
    check_file_size(path, limit)
    try:
        text = Path(path).read_text("utf-8-sig")
    except OSError as error:
        raise ArdyError(f"cannot read {os.fspath(path)!r}: {error.strerror}") from error
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise ArdyError(f"cannot read {os.fspath(path)!r}: it is not UTF-8 text; save it as UTF-8")
    return text
