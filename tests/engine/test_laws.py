"""What must hold of `auto`: it is no worse than simple rivals, and its values can be had."""

import numpy as np
import pytest

from benchmarks import ablations
from benchmarks.search import classics, league, problems, standard
from mcts_server import search
from tests.engine.test_cases import sim


def is_clearly_more(these, those):
    more = np.subtract(these, those)
    return more.mean() > 2.5 * more.std() / len(more) ** 0.5


@pytest.mark.parametrize(
    ("make", "recur"),
    [(standard.sailing, True), (standard.sailing, False), (standard.navigation, True)],
)
def test_it_beats_flat_monte_carlo_and_isuct_at_equal_steps(make, recur):
    problem = make()
    cases = list(league.choices(problem, 8, range(5000, 5060)))
    regrets, _ = league.match(problem.using(recur=recur), cases)
    assert np.mean(regrets["auto"]) < min(np.mean(regrets[rival]) for rival in ("flat", "isuct"))


@pytest.mark.parametrize("recur", [True, False])
@pytest.mark.parametrize("kind", ["good script", "gives up"])
def test_it_improves_on_a_script(kind, recur):
    problem = standard.sailing()
    script = league.scripts(problem)[kind]
    played = problem.using(policy=league.by_table, script=script, recur=recur)
    regrets, _ = league.match(played, list(league.choices(problem, 8, range(5000, 5040))), script)
    assert np.mean(regrets["auto"]) < np.mean(regrets["script"])


@pytest.mark.parametrize("make", [problems.garnet, problems.hidden_garnet, problems.inventory])
def test_five_times_the_budget_is_no_worse_and_no_value_is_out_of_reach(make):
    regrets, overrated = [], 0
    for seed in range(5000, 5060):
        problem = make(seed)
        values = problem.action_values()
        chosen = [search(problem, iterations=n, seed=seed).options[0] for n in (40, 200, 1000)]
        regrets.append([values.max() - values[option.action] for option in chosen])
        overrated += sum(o.mean - 2 * o.stderr > values[o.action] for o in chosen if o.stderr)
    few, more, most = np.transpose(regrets)
    assert not is_clearly_more(more, few)
    assert not is_clearly_more(most, more)
    assert most.mean() < few.mean()
    assert overrated <= 0.05 * 3 * len(regrets)


def test_the_intervals_of_a_single_choice_cover_the_truth():
    def step(state, action, rng):
        draws = [rng.gauss(other / 10, 1) for other in range(4)]
        return 1, draws[action]

    world = sim(lambda s: () if s else range(4), step)
    options = [o for seed in range(100) for o in search(world, iterations=400, seed=seed).options]
    assert np.mean([abs(o.mean - o.action / 10) < 1.96 * o.stderr for o in options]) > 0.93


@pytest.mark.parametrize("best", [1, 20, 39])
def test_an_action_that_is_admitted_late_has_its_trials(best):
    def step(state, action, rng):
        return 1, rng.gauss(action == best, 1)

    world = sim(lambda s: () if s else range(40), step, default_action=lambda s, rng: 0)
    decision = search(world, iterations=2000, seed=1)
    assert decision.action == best
    assert min(option.visits for option in decision.options) > 1


def test_a_script_that_gives_up_does_not_keep_a_man_from_crossing_the_bridge():
    assert classics.episode(classics.Bridge(), 1, 0) == pytest.approx(-7.4, abs=0.01)


def test_a_policy_learned_from_actions_shortens_a_tour():
    assert classics.tour_length(5000) < 10_000 < classics.tour_length(5000, "isuct")


@pytest.mark.parametrize("mechanism", ablations.MECHANISMS)
def test_each_mechanism_can_still_be_taken_out(mechanism):
    file, text, _ = ablations.MECHANISMS[mechanism]
    assert (ablations.ROOT / "mcts_server/engine" / file).read_text("utf-8").count(text) == 1
