import json
import re
from random import Random

import numpy as np
import pytest
from lxml import html

from benchmarks.explaining import Noise, coverage, planted_first
from mcts_server import Error, Replay, Turn
from mcts_server.analysis import explain
from tests.analysis.toys import Coin, Forks, LentForks, Nim, near


def by_action(choice):
    return {option.words: option for option in choice.options}


@pytest.mark.parametrize("simulator", [Forks(), Replay(LentForks(), 7), "lent_forks"])
def test_each_fork_is_worth_its_lift(simulator):
    found = explain(simulator, iterations=200, replications=1000, courses=0, seed=1)
    assert [choice.number for choice in found.ranked] == [2, 1, 3]
    assert [choice.mattered for choice in found.decisions] == [True, True, False]
    assert all(map(near, (choice.stake for choice in found.decisions), (0.05, 0.5, 0)))
    assert re.match(
        r"At decision 2, choose .*high.* rather than .*low.* earns 0\.[45]", found.finding
    )
    best, worst = found.decisions[1].options
    assert (best.taken, best.scripted, worst.scripted) == (True, False, True)


def test_a_given_history_is_explained_and_the_simulator_is_put_back():
    simulator = LentForks()
    replay = Replay(simulator, 7, [["high"], ["low"]])
    found = explain(replay, "scripted", replications=400, courses=0, seed=1)
    assert [choice.taken.action for choice in found.decisions] == [["high"], ["low"], ["low"]]
    assert near(found.decisions[1].options[0].gain, 0.5)
    assert simulator.state == (["high"], ["low"])


def test_options_are_judged_by_what_was_known_and_not_by_the_true_state():
    found = explain(Coin(), "peeker", then="peeker", replications=100, courses=0, seed=3)
    before, after = map(by_action, found.decisions)
    assert near(before["heads"].value, 0.5)
    assert before["peek"].value.mean == pytest.approx(0.9)
    assert sorted(option.value.mean for option in after.values()) == pytest.approx([-0.1, 0.9])


def test_without_a_script_a_search_plays_on():
    found = explain(Nim(4), opponent="auto", iterations=60, replications=10, courses=0, seed=1)
    assert found.then == "auto"
    assert {a: o.value.mean for a, o in by_action(found.decisions[0]).items()} == {"1": 1, "2": 0}


@pytest.mark.parametrize("simulator", [Forks(), LentForks()])
def test_courses_are_named_and_graded(simulator):
    marks = {"good": 0.4, "disastrous": 0.1}
    found = explain(simulator, "scripted", replications=1000, seed=2, **marks).courses
    high, script = found.courses
    assert (script.name, "high" in high.name) == ("The policy scripted", True)
    assert near(high.value, 0.25)
    assert near(script.value, 0.2)
    assert [share.mean for share in found.shares.values()] == [0, 1, 0]


def test_the_shares_of_courses_agree_with_listing_them_all():
    class Roads(Forks):
        def chance(self, state):
            return state[0]

    chances = [0.1, 0.2, 0.5, 0.7, 0.8, 0.9]
    marks = {"good": 0.6, "disastrous": 0.35}
    found = explain(Roads([0], roads=chances), "scripted", replications=1000, seed=2, **marks)
    for course, chance in zip(found.courses.courses, chances[::-1], strict=True):
        assert near(course.value, chance)
    shares = {grade: share.mean for grade, share in found.courses.shares.items()}
    assert shares == pytest.approx({"good": 3 / 6, "middling": 1 / 6, "disastrous": 2 / 6})


def test_courses_that_differ_only_by_luck_are_all_good():
    found = explain(Forks(lifts=(0, 0)), "scripted", replications=400, courses=10, seed=1)
    assert found.courses.shares["good"].mean == 1
    assert found.finding.startswith("No decision clearly mattered")


def test_of_many_options_the_best_and_the_scripts_are_measured():
    class Shelf(Forks):
        def step(self, state, action, rng):
            return (action,), action + rng.random()

    found = explain(Shelf([0], roads=[7, *range(7), *range(8, 30)]), "scripted", courses=0, seed=1)
    assert [option.action for option in found.decisions[0].options] == [*range(29, 22, -1), 7]


def test_intervals_cover_the_exact_values_of_firefight():
    assert min(coverage(trials=300, replications=300).values()) >= 0.9


def test_a_planted_decisive_choice_is_ranked_first():
    first, reached = planted_first(trials=12)
    assert first == reached > 6


def test_the_command_repeats_itself_and_writes_the_page(mcts, tmp_path):
    words = ["explain", "forks", "--iterations", 50, "--replications", 20, "--most", 2, "--json"]
    found = json.loads(mcts(*words, "--out", tmp_path / "new").stdout)
    assert json.loads(mcts(*words, "--seed", found["seed"]).stdout) == found
    cut_short, assumed = found["notes"]
    assert cut_short == "Only the first 2 of 3 decisions are measured."
    assert "no stated range" in assumed
    assert found["finding"] in (tmp_path / "new" / "report.html").read_text()


def test_the_luckiest_of_many_equal_options_is_not_advised():
    found = [explain(Noise(), "scripted", replications=20, courses=0, seed=s) for s in range(12)]
    assert any(each.ranked[0].mattered for each in found)  # by luck, on the runs that picked it
    assert not any(each.is_clear for each in found)
    assert abs(np.mean([each.contrast.gain.mean for each in found])) < 0.06


def test_a_simulators_own_measures_are_in_the_finding():
    class Tolls(Forks):
        def measures(self, state):
            return {"tolls_paid": 3.0 * state.count("high")}

    found = explain(Tolls(lifts=[0.5]), "scripted", courses=0, seed=1)
    assert found.finding.endswith("more, with tolls paid up by 3.0.")
    assert found.verdict == "The run took the worse option."
    assert found.json()["contrast"]["differences"]["tolls_paid"]["mean"] == 3


def test_nothing_is_advised_of_a_simulator_that_gives_its_future_away():
    class Leaky:
        def reset(self, seed):
            self.rng = Random(seed)
            self.coin = self.rng.randrange(2)
            return Turn([0, 1], default=0)

        def step(self, call):
            return Turn([], (call == self.coin) + self.rng.random() / 100)

        def reseed(self, seed):
            self.rng.seed(seed)

    found = explain(Replay(Leaky(), 1), iterations=20, replications=20, courses=0, seed=1)
    assert not found.is_clear
    assert found.finding.startswith("No decision can be judged")


def test_a_simulators_situation_is_drawn_both_ways():
    class Mapped(Forks):
        def situation(self, state, action):
            places = {"us": (0, True), "high": (300, False), "low": (-200, False)}
            entities = [
                {"id": id, "x": x, "y": 0, "own": own, "alive": True}
                for id, (x, own) in places.items()
            ]
            return {"time": 43, "entities": entities, "orders": [{"unit": "us", "target": action}]}

    found = explain(Mapped(lifts=[0.5]), "scripted", courses=0, seed=1)
    assert found.finding.startswith("At 43 s, choose “high” rather than “low”.")
    data = json.loads(html.fromstring(found.html()).xpath("//figure/script/text()")[0])
    assert [run["orders"][0]["target"] for run in data["runs"]] == [1, 2]


@pytest.mark.parametrize(
    ("simulator", "settings", "message"),
    [
        (Forks(), {"replicatons": 5}, "Did you mean 'replications'"),
        (Forks(), {"replications": 1}, "replications must be"),
        (Forks(), {"then": "scriptd"}, "Did you mean 'scripted'"),
        (Forks(), {"good": 0, "disastrous": 1}, "good not the lower"),
        (Forks(), {"watch": lambda progress: True}, "stopped"),
        (Forks(lifts=()), {}, "nothing to explain"),
        (Replay(LentForks(), 1, ["sideways"]), {}, "step 0 of the history"),
        (object(), {}, "not a simulator"),
    ],
)
def test_bad_input_is_refused_with_its_cause(simulator, settings, message):
    with pytest.raises(Error, match=message):
        explain(simulator, iterations=10, **settings)
