"""Shares of variance, against closed forms."""

import json

import numpy as np
import pytest

from mcts_server.analysis import run_study
from mcts_server.analysis.study import designs
from mcts_server.analysis.study.designs import Factor
from mcts_server.analysis.study.sensitivity import DRAWS, sensitivity

pytestmark = pytest.mark.usefixtures("no_report")


def spans(names, low=0.0, high=1.0):
    return [Factor(name, [low, high], continuous=True) for name in names]


def ranked(function, factors, count, seed=0, noise=0.0):
    points = designs.latin_hypercube(factors, designs.first_format(count, len(factors), seed))
    errors = np.random.default_rng(seed).normal(0, noise, (len(points), 1 + DRAWS))
    means = np.array([function(**point) for point in points]) + errors[:, 0]
    found = sensitivity(factors, points, means, errors[:, 1:])
    return {"".join(each.factors): each for each in found.shares}


def test_the_ishigami_function_has_its_known_shares():
    def ishigami(a, b, c, d):
        return np.sin(a) * (1 + 0.1 * c**4) + 7 * np.sin(b) ** 2

    found = ranked(ishigami, spans("abcd", -np.pi, np.pi), 200)
    assert list(found)[:3] == ["b", "a", "ac"]
    for name, share in {"a": 0.3139, "b": 0.4424, "ac": 0.2437, "c": 0, "d": 0}.items():
        assert found[name].share.mean == pytest.approx(share, abs=0.03)
        assert found[name].share.low <= share <= found[name].share.high
    totals = [found[name].total.mean for name in "abcd"]
    assert totals == pytest.approx([0.5576, 0.4424, 0.2437, 0], abs=0.03)
    assert not found["d"].total.clear


def test_whole_named_and_log_factors_with_noise():
    factors = [
        Factor("n", [1, 4], continuous=True),
        Factor("k", ["x", "y", "z"]),
        Factor("r", [0.01, 100.0], continuous=True, log=True),
        *spans("i"),
    ]
    found = ranked(lambda n, k, r, i: n + 3 * (k == "y") + np.log10(r), factors, 120, noise=0.3)
    variances = np.array([15 / 12, 2, 16 / 12, 0])
    shares = [found[name].share.mean for name in "nkri"]
    assert shares == pytest.approx(variances / variances.sum(), abs=0.04)
    assert [found[name].clear for name in "nkri"] == [True, True, True, False]


def test_few_points_on_a_cliff_give_wide_intervals_and_blame_no_idle_factor():
    covered = 0
    for seed in range(10):
        found = ranked(lambda a, b, c, d: float(a > 0.7 and b > 0.3), spans("abcd"), 25, seed)
        covered += found["a"].share.low <= 0.49 / 0.79 <= found["a"].share.high
        assert not any(found[name].total.clear for name in "cd")
    assert covered >= 9


@pytest.mark.parametrize("design", ["grid", "latin hypercube"])
def test_luck_that_the_points_share_is_not_taken_for_an_effect(study_file, tmp_path, design):
    """The error of each mean is exactly proportional to `noise`, which changes no true mean."""
    text = f'simulator = "bet"\npolicies = ["bold"]\nepisodes = 20\ndesign = "{design}"\n'
    text += "vary.noise = {from = 1, to = 9, steps = 5}\nvary.size = [0, 3, 6, 9, 12]\n"
    for seed in range(3):
        found = run_study(study_file(f"{text}seed = {seed}"), tmp_path, restart=True)
        assert [each.factors for each in found.ranking["bold"].shares if each.clear] == [("size",)]


def test_a_poor_fit_is_the_first_thing_said(mcts, study_file, tmp_path):
    text = 'simulator = "ripple"\npolicies = ["random"]\nepisodes = 2\ndesign = "latin hypercube"\n'
    file = study_file(text + "vary.a = {from = 0, to = 1}\nvary.b = {from = 0, to = 1}")
    printed = json.loads(mcts("study", file, "--out", tmp_path, "--json").stdout)
    assert printed["finding"].startswith("The fit explains only")
    assert printed["explained"]["random"] < 0.3
    assert printed["episodes"] == len((tmp_path / "runs.csv").read_text().splitlines()) - 1 == 40
