import os
import stat

import pytest

from fourfold.base.atomic import written_atomically


def write(path, interrupted=False):
    with written_atomically(path) as file:
        file.write(b"new")
        if interrupted:
            raise KeyboardInterrupt


def test_an_interrupted_write_leaves_only_the_old_file(tmp_path):
    (tmp_path / "old").write_bytes(b"old")
    for name in ("old", "absent"):
        with pytest.raises(KeyboardInterrupt):
            write(tmp_path / name, interrupted=True)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"old": b"old"}


def test_a_link_and_the_files_permissions_stay(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    write(link)
    assert link.is_symlink()
    assert (target.read_bytes(), stat.S_IMODE(target.stat().st_mode)) == (b"new", 0o600)


@pytest.mark.parametrize("letter", ["x", "د", "語", "😀"])
def test_the_longest_name(letter, tmp_path):
    path = tmp_path / (letter * (255 // len(letter.encode())))
    write(path)
    assert path.read_bytes() == b"new"


def test_an_error_names_the_path_that_was_asked_for(tmp_path):
    path = tmp_path / "absent" / "file"
    with pytest.raises(FileNotFoundError) as error:
        write(path)
    assert error.value.filename == str(path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(pipe)
        assert reader.read() == b"new"
    assert pipe.is_fifo()
