import errno
import os

import pytest

from ardy_rt import ArdyError
from ardy_rt.io.atomic import atomic_write, check_target


def write(path, data=b"new"):
    with atomic_write(path) as file:
        file.write(data)


def test_the_target_changes_only_when_the_block_ends(tmp_path):
    target = tmp_path / "clip.bin"
    target.write_bytes(b"old")
    with atomic_write(target) as file:
        file.write(b"new")
        file.flush()
        assert target.read_bytes() == b"old"
    assert target.read_bytes() == b"new"
    assert list(tmp_path.iterdir()) == [target]


@pytest.mark.parametrize(
    ("failure", "raised", "message"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), ArdyError, r"clip\.bin.*No space left"),
        (KeyboardInterrupt("stop"), KeyboardInterrupt, "stop"),
    ],
)
def test_a_failure_keeps_the_old_file_and_leaves_nothing(tmp_path, failure, raised, message):
    target = tmp_path / "clip.bin"
    target.write_bytes(b"old")
    with pytest.raises(raised, match=message), atomic_write(target) as file:
        file.write(b"half")
        raise failure
    assert target.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [target]


def test_a_new_file_has_ordinary_permissions_and_an_old_one_keeps_its_own(tmp_path):
    ordinary, target = tmp_path / "ordinary", tmp_path / "target"
    ordinary.touch()
    write(target)
    assert target.stat().st_mode == ordinary.stat().st_mode
    target.chmod(0o640)
    write(target)
    assert target.stat().st_mode & 0o777 == 0o640


def test_a_symbolic_link_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to("real")
    write(tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_bytes() == b"new"


def test_the_longest_legal_name_can_be_written(tmp_path):
    write(tmp_path / ("n" * 255))
    assert (tmp_path / ("n" * 255)).read_bytes() == b"new"


@pytest.mark.parametrize("attempt", [write, check_target])
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("missing/clip", "there is no folder"),
        ("file/clip", "there is no folder"),
        ("folder", "it is a folder"),
        ("pipe", "not a regular file"),
        ("n" * 300, "too long"),
    ],
)
def test_impossible_targets_are_named(tmp_path, attempt, name, message):
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ArdyError, match=message):
        attempt(tmp_path / name)
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.skipif(os.geteuid() == 0, reason="permissions do not bind root")
def test_read_only_files_and_folders_are_refused(tmp_path):
    (tmp_path / "folder").mkdir(0o555)
    (tmp_path / "file").touch(0o444)
    with pytest.raises(ArdyError, match="Permission denied"):
        check_target(tmp_path / "folder" / "clip")
    with pytest.raises(ArdyError, match="read-only"):
        write(tmp_path / "file")


def test_on_windows_a_file_that_is_open_elsewhere_is_waited_for_and_never_lost(tmp_path, monkeypatch):
    target, replace, refusals = tmp_path / "clip.bin", os.replace, iter(range(3))

    def replace_unless_open(*paths):
        if next(refusals, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(*paths)

    monkeypatch.setattr("sys.platform", "win32")
    monkeypatch.setattr("os.replace", replace_unless_open)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    write(target, b"first")
    refusals = iter(range(1000))
    with pytest.raises(ArdyError, match=r"clip\.bin.*another program has it open"):
        write(target)
    assert target.read_bytes() == b"first"
    assert list(tmp_path.iterdir()) == [target]
