import pytest


@pytest.fixture
def no_report(monkeypatch):
    """Drawing is slow, and the page has tests of its own."""
    monkeypatch.setattr("mcts_server.analysis.study.run._write_report", lambda *_: None)
