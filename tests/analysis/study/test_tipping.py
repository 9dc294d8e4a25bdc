"""Where the best policy or course changes."""

import pytest

from mcts_server.analysis import run_study

pytestmark = pytest.mark.usefixtures("no_report")
BET = 'simulator = "bet"\npolicies = ["safe", "bold"]\nepisodes = 50\n'
HINGE = 'simulator = "hinge"\npolicies = ["safe", "bold"]\nepisodes = 50\n'
GUN = """<DAFSScenario stopTime="60"><PlatformType name="S" value="1"/>
<SensorType name="E" maxRange="5000"/><MunitionType munition="gun" maxRange="3000" load="1"/>
<LinearKillProbability munitionType="gun" platformType="S" minRangePK="0.1" maxRangePK="0.9"/>
<Mover name="B" type="S" affiliation="Blue" xLoc="{}" yLoc="0" maxSpeed="0">
<Sensor type="E"/><Munition type="gun"/></Mover>
<Mover name="R" type="S" affiliation="Red" xLoc="0" yLoc="0" maxSpeed="0"/></DAFSScenario>"""


def test_the_interval_covers_the_crossing_and_is_far_narrower_than_the_grid(study_file, tmp_path):
    covered = 0
    for seed in range(20):
        file = study_file(f"{BET}seed = {seed}\nvary.edge = [-4.3, -1.3, 1.7, 4.7]")
        found = run_study(file, tmp_path, restart=True)
        (point,) = found.tipping.points
        covered += point.low <= 0 <= point.high
        assert point.high - point.low < 1  # at best 0.57, for 50 episodes
    assert covered >= 18
    assert "The best changes from safe to bold at edge" in found.finding
    assert len(found.rows) == 4
    assert found.episodes == 2 * 50 * len(point.leads)
    played = []
    assert run_study(file, tmp_path, watch=played.append).json() == found.json()
    assert not played


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (BET + "vary.edge = [1, 2, 3]", "No tipping point was found along edge."),
        (BET + "set.edge = 0\nvary.size = [1, 2, 3]", "from 1 to 3 the best are too close to call"),
        (HINGE + "set.flat = 2\nvary.x = [-3.0, 3.0]", "over much of which they tie"),
    ],
)
def test_no_crossing_and_a_tie_are_told_as_such(study_file, tmp_path, text, words):
    found = run_study(study_file(text), tmp_path)
    assert words in found.finding
    assert all(p.at is None and p.low < -2 and p.high > 2 for p in found.tipping.points)


def test_a_third_policy_that_ties_with_the_best_hides_no_crossing(study_file, tmp_path):
    third = '{policy = "bold", set.flat = 2.9}'  # as good as safe, but for the ends
    text = HINGE.replace('["safe"', f'[{third}, "safe"') + "vary.x = [-3.0, 3.0]"
    (point,) = run_study(study_file(text), tmp_path).tipping.points
    assert point.after == "bold"
    assert -1 < point.low < 0 < point.high < 1


def test_a_whole_factor_gets_only_whole_values(study_file, tmp_path):
    found = run_study(study_file(HINGE + "set.at = 6.5\nvary.x = [1, 20]"), tmp_path)
    (point,) = found.json()["tipping"]
    assert (point["low"], point["high"]) == (6, 7)


def test_a_hypercube_is_searched_through_its_middle_on_a_log_scale(study_file, tmp_path):
    vary = "vary.x = {from = 1, to = 1e6, log = true}\nvary.at = {from = 100, to = 300}"
    found = run_study(study_file(f'{HINGE}design = "latin hypercube"\n{vary}'), tmp_path)
    (point,) = found.tipping.points
    assert point.low <= point.held["at"] <= point.high < 1.2 * point.low


def test_an_added_point_that_fails_is_listed_and_the_design_stays_whole(study_file, tmp_path):
    found = run_study(study_file(HINGE + "set.refused = 1\nvary.x = [-1, 3]"), tmp_path)
    assert [(failure.point, failure.added) for failure in found.failures] == [({"x": 1}, True)]
    assert "failed" not in found.finding
    assert any("at x = 1: ValueError: refused" in note for note in found.notes)
    assert [(point.low, point.high) for point in found.tipping.points] == [(-1, 3)]


def test_the_best_course_changes_with_the_range_of_a_weapon(study_file, tmp_path):
    """A gun hits most often at its longest range. Beyond that it cannot fire."""
    for name, x in ("near", 500), ("far", 2000):
        study_file(GUN.format(x), f"{name}.xml")
    text = 'scenario = "near.xml"\nside = "Blue"\npolicies = ["scripted"]\nepisodes = 400\n'
    text += 'vary.course = ["near.xml", "far.xml"]\nvary.weapon.gun.max_range = [1000, 2900]'
    (point,) = run_study(study_file(text), tmp_path).tipping.points
    assert (point.before, point.after) == ("near.xml", "far.xml")
    assert 1950 < point.low < 2000 <= point.high < 2050
