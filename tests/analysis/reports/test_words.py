import pytest

from mcts_server.analysis.reports.words import clock, in_words
from mcts_server.statistics import Estimate


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"own_losses": -1.2, "enemy_losses": 0.05}, "1.2 fewer own losses"),
        (
            {"own_losses": 2, "enemy_losses": 14, "objective_taken": 0.3},
            "30 points more chance of taking the objective and 14 more enemy losses, "
            "but 2.0 more own losses",
        ),
        (
            {"own_losses": -3, "own_losses.tank": -4, "own_losses.infantry": 1},
            "3.0 fewer own losses (4.0 fewer tank losses)",
        ),
        (
            {"own_losses": 0, "own_losses.tank": -3, "own_losses.infantry": 3},
            "3.0 fewer tank losses, but 3.0 more infantry losses",
        ),
        ({"queue_time": -2.5, "queue_time.first": -2.5}, "queue time down by 2.5"),
    ],
)
def test_only_clear_differences_are_told_and_costs_come_last(changes, expected):
    found = {name: Estimate.of(mean, 0.05, 1000) for name, mean in changes.items()}
    assert in_words(found) == expected


def test_times_read_as_people_say_them():
    times = map(clock, (0, 0.25, 9.99, 43.2, 119.6, 754))
    assert list(times) == ["0 s", "0.25 s", "10 s", "43 s", "2 min", "12 min 34 s"]
