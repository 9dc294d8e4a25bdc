"""Shares of variance, against closed forms."""

import json
from itertools import product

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


def test_a_smooth_response_is_not_lost_to_rounding():
    factors = spans("ab")
    for seed in range(4):
        points = designs.latin_hypercube(factors, designs.space_filling(60, 2, seed))
        means = np.array([1 - np.exp(-10 * p["a"]) + 0.1 * p["b"] for p in points])
        first, _ = sensitivity(factors, points, means, np.zeros((60, DRAWS))).shares
        assert first.share.mean == pytest.approx(0.98, abs=0.005)
        assert first.share.low > 0.9


def test_noise_on_a_grid_is_no_interaction():
    factors = [Factor(name, [0, 1, 2, 3]) for name in "abc"]
    points, found = designs.grid(factors), []
    for seed in range(40):
        errors = np.random.default_rng(seed).normal(0, 0.8, (64, 1 + DRAWS))
        means = np.array([point["a"] for point in points]) + errors[:, 0]
        found.append(sensitivity(factors, points, means, errors[:, 1:]).shares[0].share)
    assert np.mean([share.mean for share in found]) > 0.93
    assert sum(share.high == 1 for share in found) >= 38


def test_a_sample_gives_no_certainty_of_what_it_may_have_missed():
    assert ranked(lambda a, b: a, spans("ab"), 30)["a"].share.low == pytest.approx(0.9, abs=0.01)


def studied(study_file, rows):
    """The result of `surface` at these points."""
    lines = ["abcdef"[: len(rows[0])], *rows]
    study_file("".join(",".join(map(str, line)) + "\n" for line in lines), "points.csv")
    text = 'simulator = "surface"\npolicies = ["random"]\nepisodes = 5\ndesign = "points.csv"\n'
    file = study_file(text)
    return run_study(file, file.parent).json()


CORNERS = list(product([-1, 1], repeat=4))


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param([(n, 2 * n) for n in range(9)], id="tied"),
        pytest.param([(0, 0, 0), *np.eye(3), *2 * np.eye(3)], id="one at a time"),
        pytest.param([(c * d, b, c, d) for _, b, c, d in CORNERS], id="a is cd"),
        pytest.param([(a, b, c, d, a * b * c, b * c * d) for a, b, c, d in CORNERS], id="cd is bf"),
    ],
)
def test_a_confounded_design_says_first_that_it_cannot_tell(study_file, rows):
    found = studied(study_file, rows)
    assert found["finding"].startswith("The design cannot tell")
    assert "No parameter" not in found["finding"]
    assert {(each["low"], each["high"]) for each in found["ranking"]} == {(0, 1)}
    assert not found["effects"]


@pytest.mark.parametrize(
    ("bend", "words"), [(0, "The trend over a from"), (400, "with e, but not in a straight line")]
)
def test_a_trend_is_called_one_and_is_no_finding_on_a_curve(study_file, tmp_path, bend, words):
    text = 'simulator = "surface"\npolicies = ["random"]\nepisodes = 50\n'
    text += f'design = "latin hypercube"\nset.bend = {bend}\n'
    text += "vary.a = {from = 0, to = 1}\nvary.e = {from = 0.3, to = 1}"
    found = run_study(study_file(text), tmp_path).json()
    assert words in found["finding"]
    assert [effect["trend"] for effect in found["effects"]] == [True, True]
    assert "20 points can miss a region of up to 15%" in found["notes"][0]


def test_a_change_that_needs_three_factors_is_told(study_file, tmp_path):
    text = 'simulator = "triple"\npolicies = ["random"]\nepisodes = 5\n'
    text += "".join(f"vary.{name} = [-1, 1]\n" for name in "abc")
    assert "with a and b and c in combination" in run_study(study_file(text), tmp_path).finding
