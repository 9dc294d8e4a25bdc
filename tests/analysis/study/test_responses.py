"""Measures as the response, and what matters among many factors."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

from mcts_server import Error
from mcts_server.analysis import run_study
from mcts_server.analysis.study import designs, store
from mcts_server.analysis.study.designs import Factor
from mcts_server.analysis.study.regression import fit
from mcts_server.registry import registry
from tests.analysis.toys import near

RAID = 'simulator = "raid"\npolicies = ["haste", "care"]\nepisodes = 400\nvary.risk = [0.2, 0.4]\n'
SURFACE = 'simulator = "surface"\npolicies = ["random"]\nepisodes = 200\n'

pytestmark = pytest.mark.usefixtures("no_report")


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_the_best_policy_is_that_of_the_response_and_the_episodes_serve_any(study_file, tmp_path):
    found = run_study(study_file(RAID + "precision = 0"), tmp_path)
    assert found.leader == 0
    assert "fewer own losses" in found.finding
    file, played = study_file(RAID + 'precision = 0\nresponse = "own_losses"\nbetter = "lower"'), []
    found = run_study(file, tmp_path, watch=played.append)
    assert not played
    assert (found.leader, [row.best for row in found.rows]) == (1, [1, 1])
    assert near(found.gains[1], -0.6)
    assert near(found.effects[0].change, 0.8)
    assert near(found.effects[0].measures["enemy_losses"], -0.4)


@pytest.mark.parametrize(
    ("response", "values"), [("exchange_ratio", [2, 4.5]), ("unhurt_at", [10.5, 10.5])]
)
def test_a_ratio_and_a_measure_that_some_runs_lack(study_file, tmp_path, response, values):
    found = run_study(study_file(f'{RAID}response = "{response}"\nbetter = "higher"'), tmp_path)
    haste, care = found.rows[0].cells
    assert all(map(near, (haste.value, care.value), values))
    assert near(care.gain, values[1] - values[0])
    assert any("has no value in up to" in n for n in found.notes) == (response == "unhurt_at")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RAID + 'response = "own_losses"', 'better = "higher" or "lower"'),
        (RAID + 'response = "own_loses"\nbetter = "lower"', "no value in any .* own_losses"),
        (SURFACE + 'response = "own_losses"', "unknown response"),
    ],
)
def test_a_response_that_cannot_be_judged_is_refused(study_file, tmp_path, text, message):
    with pytest.raises(Error, match=message):
        run_study(study_file(text), tmp_path)


def test_the_tables_agree(study_file, tmp_path):
    found = run_study(study_file(RAID), tmp_path)
    runs = table(tmp_path / "runs.csv")
    assert len(runs) == found.episodes
    case = {"risk": "0.4", "policy": "care"}
    losses = [int(run["own_losses"]) for run in runs if case.items() <= run.items()]
    case["measure"] = "own_losses"
    (mean,) = (r["mean"] for r in table(tmp_path / "measures.csv") if case.items() <= r.items())
    assert float(mean) == pytest.approx(np.mean(losses))


def test_a_grid_gives_an_interaction_as_the_difference_of_two_effects(study_file, tmp_path):
    found = run_study(study_file(SURFACE + "[vary]\nb = [0, 1]\nc = [0, 1]\nd = [0, 1]"), tmp_path)
    (interaction,) = found.interactions
    assert interaction.words == "c from 0 to 1 together with d from 0 to 1"
    assert interaction.change.mean == pytest.approx(3)
    shares = {i.factors: i.share.mean for i in found.ranking["random"].shares if i.clear}
    assert shares == pytest.approx({("c", "d"): 9 / 13, ("b",): 4 / 13})
    assert "The effect of c depends on d" in found.finding


def test_a_hypercube_ranks_what_was_planted_among_idle_factors(study_file, tmp_path):
    vary = "".join(f"{name} = {{from = 0, to = 1}}\n" for name in "abcdefghij")
    text = f'{SURFACE}design = "latin hypercube"\npoints = 60\nset.bend = 2\n[vary]\n{vary}'
    ranking = run_study(study_file(text), tmp_path).json()["ranking"]
    variances = {"a": 4 / 12, "b": 1 / 12, "cd": 9 / 144, "e": 4 / 180}
    shares = {"".join(each["parameters"]): each["share"] for each in ranking if each["clear"]}
    whole = sum(variances.values())
    assert shares == pytest.approx({k: v / whole for k, v in variances.items()}, abs=0.06)


def test_what_the_model_leaves_out_does_not_pass_for_an_effect():
    factors = [Factor(name, [0.0, 1.0], continuous=True) for name in "abcd"]
    covered = []
    for seed in range(600):
        points = designs.latin_hypercube(factors, designs.first_format(30, 4, seed))
        cliff = np.array([point["a"] > 0.7 and point["b"] > 0.3 for point in points], float)
        idle = fit(factors, points, cliff)[2:4]
        covered += [abs(term.weights @ cliff) <= term.misfit.high for term in idle]
    assert np.mean(covered) >= 0.93


def test_the_design_is_more_even_than_a_random_hypercube():
    def worst(slices):
        return abs(np.corrcoef(np.transpose(slices)) - np.eye(6)).max()

    assert worst(designs.space_filling(40, 6, 1)) < 0.5 * worst(designs.first_format(40, 6, 1))


def test_a_study_keeps_its_design_whatever_a_library_draws_later(study_file, tmp_path, monkeypatch):
    vary = "[vary]\na = {from = 0, to = 1}\nb = {from = 0, to = 1}"
    file = study_file(f'{SURFACE}design = "latin hypercube"\npoints = 6\n{vary}')
    found = run_study(file, tmp_path).json()
    monkeypatch.setattr(designs, "space_filling", designs.first_format)
    assert run_study(file, tmp_path).json() == found


def test_a_released_hypercube_opens_whole(tmp_path):
    registry.cache_clear()  # it was played with no plugin file
    stored = Path(__file__).with_name("released")
    shutil.copytree(stored, tmp_path, dirs_exist_ok=True)
    found = run_study(tmp_path / "study.toml", tmp_path)
    lone = [row | {"best": ""} for row in table(stored / "results.csv")]  # it has no rival to beat
    assert table(tmp_path / "results.csv") == lone
    assert "release 0.1.0" in found.notes[-1]
    assert (tmp_path / store.STORE).read_bytes() == (stored / store.STORE).read_bytes()


def test_episodes_of_other_code_are_never_added_to(study_file, tmp_path, monkeypatch):
    file = study_file(RAID)
    with pytest.raises(Error, match="resume"):
        run_study(file, tmp_path, watch=lambda progress: progress.done > 60)
    monkeypatch.setattr(store, "_code_digest", lambda _: "edited")
    with pytest.raises(Error, match=r"play them differently.*--restart"):
        run_study(file, tmp_path)
    (note,) = run_study(file, tmp_path, restart=True).notes
    assert "no stated range" in note
