import pytest

from mcts_server.analysis import compare
from tests.analysis.toys import Forks, LentForks, near


@pytest.mark.parametrize("simulator", [Forks(), LentForks()])
def test_search_is_compared_with_the_script_on_the_same_runs(simulator):
    found = compare(simulator, episodes=50, iterations=60, seed=1)
    assert near(found.gain, 0.53)
    assert (found.search.runs.returns >= found.script.runs.returns).all()  # the dice are the same
    assert found.finding.startswith("Search does better")
    assert found.finding in found.html()
