import os
from pathlib import Path

import pytest
from hypothesis import settings

from mcts_server import limits

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def brief_test_for_leaks(monkeypatch):
    """Tests search many new models. The full test of each is left to lending/test_guard.py."""
    monkeypatch.setattr(limits, "LEAK_TEST_SECONDS", 0)


@pytest.fixture(scope="session")
def test_data():
    """The folder of third-party sample files, which are not part of the project."""
    if "MCTS_TEST_DATA" not in os.environ:
        pytest.skip("MCTS_TEST_DATA does not name the folder of third-party sample files")
    return Path(os.environ["MCTS_TEST_DATA"])
