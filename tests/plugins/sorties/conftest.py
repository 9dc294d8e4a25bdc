from pathlib import Path

import pytest

from benchmarks.sorties.instances import folder


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[3] / "examples" / "sorties"


@pytest.fixture(scope="session")
def example(examples):
    """The files of an example, by its name."""
    return lambda name: folder(examples / name)
