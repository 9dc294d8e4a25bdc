"""What must hold of `auto`: it is no worse than simple rivals, and its values can be had."""

import numpy as np
import pytest

from benchmarks import ablations
from benchmarks.search import classics, league, problems, standard, unseen
from benchmarks.search.choices import Arms, Insurance, Investment
from mcts_server import search
from mcts_server.engine.playouts import playouts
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


@pytest.mark.parametrize("kind", ["good script", "gives up"])
@pytest.mark.parametrize("plain", [False, True])
def test_a_real_number_that_matters_to_nothing_does_not_hide_a_flat_tyre(kind, plain):
    problem = unseen.tireworld()
    played = problem.using(policy=league.by_table, script=league.scripts(problem)[kind])
    if plain:

        def step(state, action, rng):
            draw = problem.sums[state[0], action, 0].searchsorted(rng.random(), "right")
            after = int(problem.values[state[0], action, 0, min(draw, len(problem.sums.T) - 1)])
            return (after, rng.random()), float(problem.rewards[state[0], action])

        legal = [np.flatnonzero(row > -np.inf).tolist() for row in problem.rewards]
        script = played.script.tolist()
        world = sim(lambda s: legal[s[0]], step, lambda rng: (0, 0.0), horizon=standard.HORIZON)
        world.default_action = lambda state, rng: script[state[0]]
    else:
        world = played.using(recur=False)
    values = problem.action_values[standard.HORIZON][0]
    chosen = [search(world, iterations=2000, seed=seed).action for seed in range(3)]
    assert values[chosen] == pytest.approx([values.max()] * 3, abs=1)


def test_a_script_that_reads_a_real_number_is_not_dropped_for_a_table_that_cannot():
    def step(state, push, rng):
        place = state[1] + 0.3 * push + rng.gauss(0, 0.3)
        return (rng.randrange(3), place), -abs(place)

    world = sim(lambda s: (-1, 0, 1), step, lambda rng: (0, 1.0), horizon=20)
    world.default_action = lambda state, rng: -round(max(min(state[1] / 0.3, 1), -1))
    scripted = playouts(world, range(2000)).returns.mean()
    for seed in range(4):
        chosen = search(world, iterations=1500, seed=seed).options[0]
        assert (chosen.action, chosen.mean) == (-1, pytest.approx(scripted, abs=0.5))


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
    returns = [classics.episode(classics.Bridge(), seed, 0) for seed in range(8)]
    assert np.mean(returns) == pytest.approx(-7.4, abs=0.1)  # one wasted step in all would be 0.08


def test_a_policy_learned_from_actions_shortens_a_tour():
    assert classics.tour_length(5000) < 10_000 < classics.tour_length(5000, "isuct")


@pytest.mark.parametrize("mechanism", ablations.MECHANISMS)
def test_each_mechanism_can_still_be_taken_out(mechanism):
    file, text, _ = ablations.MECHANISMS[mechanism]
    assert (ablations.ROOT / "mcts_server/engine" / file).read_text("utf-8").count(text) == 1


@pytest.mark.parametrize(("plans", "cost"), [(2, 1), (6, 1), (6, 5)])
def test_a_cost_that_is_repaid_late_is_paid(plans, cost):
    decisions = [search(Investment(plans, cost, 5), seed=seed) for seed in range(10)]
    assert [decision.action for decision in decisions] == [0] * 10


def test_a_script_that_insures_is_not_left_for_a_loss_that_comes_late():
    actions = {search(Insurance(), iterations=400, seed=seed).action for seed in range(6)}
    assert actions == {"insure"}


@pytest.mark.parametrize("threads", [1, 4])
def test_late_noise_biases_no_mean(threads):
    plans, errors = Investment(8, 1, 20), []
    for seed in range(40):
        options = search(plans, iterations=1000, threads=threads, seed=seed).options
        errors.append([(o.mean - (o.action == 0)) / o.stderr for o in options])
    assert abs(np.mean(errors)) < 0.25
    assert np.mean(np.abs(errors) < 1.96) > 0.9
    assert np.mean(np.abs(errors)[:, 0] < 1.96) >= 0.85  # the chosen one is the luckiest


@pytest.mark.parametrize("count", [20, 100])
def test_a_script_is_left_for_the_one_good_action_of_many(count):
    found = [
        search(Arms(count, arm), iterations=10 * count, seed=arm).action for arm in range(1, 20)
    ]
    assert found == list(range(1, 20))


@pytest.mark.parametrize(("horizon", "discount"), [(300, 1.0), (None, 0.98)])
def test_a_learned_policy_lasts_to_the_end_of_a_long_run(horizon, discount):
    def step(wear, action, rng):
        return (0, -1) if action == "repair" else (wear + (rng.random() < 0.1), 1)

    moves, gains = np.zeros((2, 4, 2, 4))  # the same machine, which breaks at a wear of 3
    for wear in range(3):
        moves[wear, 0, [wear, wear + 1]], gains[wear, 0] = (0.9, 0.1), 1
        moves[wear, 1, 0], gains[wear, 1] = 1, -1
    tables = problems.Tabular(np.eye(4)[0], moves, gains, horizon or 1000)
    tables.discount = discount
    machine = sim(lambda wear: ("run", "repair") * (wear < 3), step, discount=discount)
    machine.horizon = horizon
    chosen = search(machine, iterations=600, seed=1).options[0]
    assert chosen.mean == pytest.approx(tables.action_values().max(), rel=0.02)


def test_a_search_does_not_stop_early_while_its_stated_range_allows_a_disaster():
    def step(state, action, rng):
        return 1, rng.random() + (action == "gamble") * (-100 if rng.random() < 0.02 else 1)

    world = sim(lambda s: () if s else ("safe", "gamble"), step, return_range=(-100, 2))
    assert {search(world, stop_early=True, seed=seed).action for seed in range(10)} == {"safe"}


def test_a_large_offset_does_not_hide_a_lead_over_the_script():
    world = sim(lambda s: () if s else (0, 1), lambda s, a, rng: (1, 1e10 + a))
    world.default_action = lambda state, rng: 0
    assert search(world, seed=1).action == 1


@pytest.mark.parametrize("algorithm", ["auto", "uct"])
@pytest.mark.parametrize("noise", [0, 1e-6, 0.3, 5])
def test_a_standard_error_allows_for_a_stated_loss_that_was_not_met(noise, algorithm):
    def step(state, action, rng):
        return 1, (-100 if rng.random() < 0.01 else 1) + rng.uniform(-noise, noise)

    world = sim(lambda s: () if s else "ab", step, return_range=(-100 - noise, 1 + noise))
    decisions = [search(world, algorithm=algorithm, iterations=100, seed=s) for s in range(40)]
    chosen = [decision.options[0] for decision in decisions]
    assert np.mean([abs(o.mean + 0.01) < 1.96 * o.stderr for o in chosen]) >= 0.95
