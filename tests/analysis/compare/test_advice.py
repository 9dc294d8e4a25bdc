"""The staff's advice, on tables whose true means are known."""

import numpy as np
import pytest

from mcts_server.analysis.compare.advice import Advice, table
from mcts_server.analysis.compare.paired_runs import Course
from mcts_server.analysis.compare.verdicts import Verdict
from mcts_server.samples import Sample
from mcts_server.statistics import Chance

HIS = "North", "South road", "Feint"


def advised(means, noise=0.0, chances=None, seed=0, runs=100):
    """Half of the variance is common to all the cells of a run."""
    means, rng = np.array(means, float), np.random.default_rng(seed)
    errors = rng.standard_normal(runs) + rng.standard_normal((*means.shape, runs))
    returns = means[..., None] + noise * errors
    chance = Chance.SIMULATOR if noise else Chance.NONE
    verdicts = [
        Verdict(his, [Course("abcdef"[n], None, Sample(r, r, {}, chance)) for n, r in enumerate(c)])
        for his, c in zip(HIS, returns.swapaxes(0, 1), strict=False)
    ]
    return Advice(verdicts, chances or {})


@pytest.mark.parametrize("unit", [1, 1e-6])
def test_a_game_has_its_closed_form(unit):
    chances = {"North": 0.6, "South road": 0.2, "Feint": 0.2}  # 3 to 1, of those that are played
    found = advised(unit * np.array([[9, 1], [2, 6], [4, 4]]), chances=chances).json()
    assert (found["expected"], found["safest"]) == ("a", "c")
    assert found["expected_is_clear"] is found["safest_is_clear"] is found["mix_is_safer"] is True
    assert found["mix"] == pytest.approx({"a": 1 / 3, "b": 2 / 3, "c": 0})
    assert [*found["mix_worth"].values()] == pytest.approx([unit * 13 / 3] * 3)
    assert found["value_of_knowing"] == pytest.approx(unit * 5 / 4)


def test_the_sentences_agree_with_the_table():
    advice = advised([[9, 1], [2, 6], [4, 4]], chances={"North": 0.75, "South road": 0.25})
    assert table(advice.json()) == (
        ["Our return", "North (75%)", "South road (25%)", "Average", "Worst case"],
        [["a", "9", "1", "7", "1"], ["b", "2", "6", "3", "2"], ["c", "4", "4", "4", "4"]],
    )
    assert advice.sentences() == [
        "The best course depends on the enemy.",
        "On average a is best, with a return of 7.",
        "The safest is c, whose worst case is 4. If he can foresee our choice, drawing lots (a 33% "
        "and b 67%) has a worst case of 4.33333, which is safer than any one course.",
        "Knowing what he will do would add 1.25 to the best average.",
        "If he takes the course North, a beats c by +5.",
        "If he takes the course South road, b beats c by +2.",
    ]


def test_of_equally_safe_courses_the_better_is_named():
    assert advised([[1, 1], [5, 1]]).json()["safest"] == "b"


def test_opponents_weigh_equally_unless_all_have_a_chance():
    found = advised([[1, 0], [0, 1]], chances={"North": 0.9}).json()
    assert found["chances"] == {"North": 0.5, "South road": 0.5}


@pytest.mark.parametrize(
    ("gains", "lead"),
    [
        ([1, 1], "Choose b."),
        ([0, -1], "Choose a."),
        ([1, -1], "The best course depends on the enemy."),
        ([3, -1], "The best course depends on the enemy."),
        ([0, 0], "No course is clearly the best."),
        ([1], "Choose b."),
    ],
)
def test_the_advice_heeds_every_enemy(gains, lead):
    assert advised([np.zeros(len(gains)), gains], 0.5).sentences()[0] == lead


def test_equal_courses_are_seldom_told_apart():
    games = [advised([[0.3, 0.5, 0.5]] * 6, 0.1, seed=seed).payoffs for seed in range(60)]
    assert np.mean([game.value_of_knowing.mean for game in games]) > 0.005  # the bias is there
    claims = [
        (g.value_of_knowing.clear, g.expected_is_clear, g.safest_is_clear, g.mix_is_safer)
        for g in games
    ]
    assert np.mean(claims, axis=0).max() <= 0.05


@pytest.mark.parametrize(
    "means", [np.zeros((4, 3)), np.eye(2), [[0.03, 0, 0.01], [0, 0.02, 0.01], [0.01, 0.01, 0]]]
)
def test_each_interval_covers_the_truth(means):
    means, covered = np.array(means), []
    knowing = means.max(axis=0).mean() - means.mean(axis=1).max()
    for seed in range(100):
        game = advised(means, 0.1, seed=seed).payoffs
        found = game.averages[0].value, game.worst_cases[0], game.mix_worth, game.value_of_knowing
        truths = means[0].mean(), means[0].min(), (game.mix @ means).min(), knowing
        covered.append([e.low <= truth <= e.high for e, truth in zip(found, truths, strict=True)])
    assert np.mean(covered, axis=0).min() >= 0.9
