from pathlib import Path

import pytest
from click.testing import CliRunner

from mcts_server.cli.main import main
from mcts_server.registry import registry


@pytest.fixture(autouse=True)
def toys():
    """The path of the toy plugin, which is loaded for one test."""
    path = Path(__file__).with_name("toys.py")
    registry.cache_clear()
    registry().load_file(path)
    yield path
    registry.cache_clear()


@pytest.fixture
def mcts():
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def study_file(tmp_path):
    def write(text, name="study.toml"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write
