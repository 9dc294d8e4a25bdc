import pytest

from mcts_server.analysis.study.definition import read_study


@pytest.mark.parametrize(("name", "trials"), [("drone", 2 * 3), ("control", 3 + 1)])
def test_a_study_of_the_tutorial_is_read_and_plays_no_case_twice(name, trials):
    assert len(read_study(f"examples/command/{name}.toml").trials) == trials
