from pathlib import Path

import pytest

from mcts_server import Document
from mcts_server.scenario import read_scenario

SAMPLES = Path(__file__).parents[2] / "examples" / "formats"


@pytest.fixture(scope="session")
def sample():
    """The text of a sample, after some replacements: sample("msdl", old, new, old, new)."""

    def text(name, *edits):
        found = (SAMPLES / f"{name}.xml").read_text()
        for old, new in zip(edits[::2], edits[1::2], strict=True):
            assert old in found
            found = found.replace(old, new)
        return found

    return text


@pytest.fixture(scope="session")
def read():
    def scenario(text, adapter=None, weapons=None, terrain=None):
        data = text.encode() if isinstance(text, str) else text
        table = weapons and Document("table.xml", weapons.encode())
        heights = terrain and Document("heights", terrain)
        return read_scenario(Document("in.xml", data), adapter, table, heights)

    return scenario
