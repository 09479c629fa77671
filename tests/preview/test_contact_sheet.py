import numpy as np
import pytest
from PIL import Image

from ardy_rt import ArdyError
from ardy_rt.preview.contact_sheet import contact_sheet, write_contact_sheet
from sample_motions import flailing


def test_each_motion_gets_a_labelled_row_of_different_frames(tmp_path):
    motion = flailing(frames=20)
    write_contact_sheet({"one": motion, "another\nlabel " * 50: motion}, tmp_path / "sheet.png", frames=3)
    with Image.open(tmp_path / "sheet.png") as sheet:
        assert sheet.format == "PNG"
        first, second = np.split(np.asarray(sheet), 2)
    differing_lines = np.flatnonzero((first != second).any(axis=(1, 2)))
    assert 0 < differing_lines.max() < len(first) // 8
    assert len({picture.tobytes() for picture in np.split(first[len(first) // 8 :], 3, axis=1)}) == 3


def test_strips_lie_side_by_side_when_asked():
    motions = dict.fromkeys("abc", flailing(frames=1))
    tall, wide = (contact_sheet(motions, frames=2, across=across) for across in (1, 2))
    assert wide.height * 3 == tall.height * 2
    assert wide.width >= 2 * tall.width


def test_no_motions_is_an_error(tmp_path):
    with pytest.raises(ArdyError, match="at least one motion"):
        write_contact_sheet({}, tmp_path / "sheet.png")
    assert not list(tmp_path.iterdir())
