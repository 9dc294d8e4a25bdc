import os

import pytest

from mcts_server import Error, LimitError, write_atomically
from mcts_server.files import read_bytes


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    file = tmp_path / "new" / "result.txt"
    write_atomically(file, "é")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(Error, match="No space left"):
        write_atomically(file, "other")
    assert [f.read_bytes() for f in file.parent.iterdir()] == ["é".encode()]


def test_a_rewritten_file_keeps_its_permissions_and_its_links(tmp_path):
    file, link = tmp_path / "private", tmp_path / "link"
    file.touch(0o600)
    link.symlink_to(file)
    write_atomically(link, "new")
    assert (file.read_text(), file.stat().st_mode & 0o777, link.is_symlink()) == (
        "new",
        0o600,
        True,
    )


def test_reading_is_bounded(tmp_path):
    (tmp_path / "file").write_bytes(b"12345")
    assert read_bytes(tmp_path / "file", 5) == b"12345"
    with pytest.raises(LimitError, match="limit of 4 bytes"):
        read_bytes(tmp_path / "file", 4)
    with pytest.raises(Error, match="missing: No such file"):
        read_bytes(tmp_path / "missing", 4)
