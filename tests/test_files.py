import pytest

from mcts_server import Error, LimitError
from mcts_server.files import read_bytes


def test_reading_is_bounded(tmp_path):
    (tmp_path / "file").write_bytes(b"12345")
    assert read_bytes(tmp_path / "file", 5) == b"12345"
    with pytest.raises(LimitError, match="limit of 4 bytes"):
        read_bytes(tmp_path / "file", 4)
    with pytest.raises(Error, match="missing: No such file"):
        read_bytes(tmp_path / "missing", 4)
