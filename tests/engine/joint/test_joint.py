import itertools
import math
import random
from random import Random

import numpy as np
import pytest

from benchmarks.joint import cases
from mcts_server import load_simulator, search
from mcts_server.engine.joint import JointSearch, is_wide
from mcts_server.options import Options
from mcts_server.simulators.environment import environment
from tests.engine.test_cases import sim


class Team:
    """Each unit takes one of `width` orders, and then `score(orders, rng)` is paid."""

    def __init__(self, units, width, score):
        self.units, self.width, self.score = units, width, score

    def initial_state(self, rng):
        return ()

    def actions(self, orders):
        return range(self.width if len(orders) < self.units else 0)

    def pending(self, orders):
        return 0 < len(orders) < self.units

    def step(self, orders, action, rng):
        orders = (*orders, action)
        return orders, self.score(orders, rng) if len(orders) == self.units else 0.0


class Scripted(Team):
    def default_action(self, orders, rng):
        return 0


def additive(table, noise=0.0):
    """Effects add up, and every change of orders draws the noise afresh."""

    def score(orders, rng):
        error = Random(hash((orders, rng.random()))).gauss(0, noise) if noise else 0.0
        return math.fsum(row[order] for row, order in zip(table, orders, strict=True)) + error

    return score


def effects(units, width, seed=0):
    return np.random.default_rng(seed).normal(size=(units, width))


def decide(simulator, iterations, seed=1, **options):
    joint = JointSearch(environment(simulator), [], Options(seed=seed, **options))
    joint.advance(iterations)
    return joint.answer()


def share_of_gain(table, action):
    return (table[np.arange(len(table)), action] - table[:, 0]).sum() / (
        table.max(1) - table[:, 0]
    ).sum()


def test_only_many_combinations_of_several_parts_are_wide():
    def wide(units, width):
        return is_wide(environment(Team(units, width, lambda *_: 0)), [], 1)

    assert wide(5, 4)
    assert not wide(2, 4)
    assert not wide(1, 1000)


@pytest.mark.parametrize("units", [2, 4, 6])
@pytest.mark.parametrize("idle", [0, 1])
def test_a_few_noisy_switches_gain_as_much_as_each_change_alone(units, idle):
    shares = []
    for seed in range(12):
        table = np.vstack([effects(units, 2, seed), np.zeros((idle, 2))])
        table[0] = 0, 1  # so that there is something to gain
        score = additive(table)
        team = Scripted(
            units + idle, 2, lambda o, rng, score=score: score(o, rng) + rng.gauss(0, 9)
        )
        gains = table[:, 1] - table[:, 0]
        action = search(team, iterations=100, seed=seed).action
        shares.append(gains @ action / gains.max())
    assert np.mean(shares) >= 0.99


@pytest.mark.parametrize("kind", [Team, Scripted])
def test_a_sum_without_noise_is_solved(kind):
    table = effects(12, 4)
    assert decide(kind(12, 4, additive(table)), 600).action == tuple(table.argmax(1))


def test_the_last_units_gain_as_much_as_the_first():
    table = np.tile(effects(12, 4), (2, 1))
    answers = [decide(Scripted(24, 4, additive(table, 2.0)), 500, seed).action for seed in range(4)]
    first = np.mean([share_of_gain(table[:12], action[:12]) for action in answers])
    last = np.mean([share_of_gain(table[12:], action[12:]) for action in answers])
    assert min(first, last) > 0.8


@pytest.mark.parametrize("iterations", [1, 2, 15, 40, 200])
def test_the_best_script_is_kept_under_noise(iterations):
    table = -np.sort(effects(12, 4))
    team = Scripted(12, 4, additive(table, 3.0))
    actions = [decide(team, iterations, seed).action for seed in range(12)]
    losses = [(table[:, 0] - table[np.arange(12), action]).sum() for action in actions]
    assert np.mean(losses) < 0.3  # a tenth of one run's noise, and a fortieth of random orders'


def test_two_choices_that_pay_only_together_are_found():
    def score(orders, rng):
        return 5.0 * (orders[2] == 1 and orders[9] == 3) - sum(map(bool, orders))

    for seed in range(3):
        action = decide(Scripted(12, 4, score), 2000, seed).action
        assert action == (0, 0, 1, 0, 0, 0, 0, 0, 0, 3, 0, 0)


def test_an_order_that_pays_only_if_all_take_it_is_found_at_once():
    def score(orders, rng):
        return 30.0 if set(orders) == {2} else -sum(map(bool, orders))

    assert decide(Scripted(20, 3, score), 60).action == (2,) * 20


def test_evidence_is_pooled_among_a_thousand_units():
    class Army(Scripted):
        def actions(self, orders):
            kinds = ("hold", "advance", "withdraw") if len(orders) < self.units else ()
            return [(len(orders), kind) for kind in kinds]

        def default_action(self, orders, rng):
            return len(orders), "hold"

    def score(orders, rng):
        return sum({"hold": 0, "advance": -1, "withdraw": 1}[kind] for _, kind in orders)

    assert decide(Army(1000, 3, score), 30).options[0].mean > 900


def test_targets_that_only_one_unit_may_take_are_assigned_legally_and_well():
    class Exclusive(Team):
        def actions(self, orders):
            return [t for t in range(self.width) if t not in orders and len(orders) < self.units]

        def default_action(self, orders, rng):
            return self.actions(orders)[0]

    table = effects(6, 7)
    score = additive(table)
    totals = sorted(score(orders, None) for orders in itertools.permutations(range(7), 6))
    action = decide(Exclusive(6, 7, score), 1500).action
    assert len(set(action)) == 6
    assert score(action, None) >= totals[-5]


def test_a_part_may_open_further_parts():
    class Errands(Team):
        """Five units rest; the last may instead go, and then must say where."""

        def actions(self, orders):
            if len(orders) == 6 and orders[-1] == "go":
                return ["swamp", "road", "hill"]
            return ["rest", "dig", "go"] if len(orders) < 6 else []

        def pending(self, orders):
            return bool(orders and self.actions(orders))

        def step(self, orders, action, rng):
            return (*orders, action), {"rest": 0, "hill": 4, "road": 0}.get(action, -1)

        def default_action(self, orders, rng):
            return self.actions(orders)[0]

    assert decide(Errands(6, 3, None), 1500).action == (*["rest"] * 5, "go", "hill")


def test_the_mover_is_served_whichever_player_that_is():
    class Second(Scripted):
        def player(self, orders):
            return 1

        def step(self, orders, action, rng):
            orders, reward = super().step(orders, action, rng)
            return orders, (-reward, reward)

    table = effects(8, 3)
    answer = decide(Second(8, 3, additive(table)), 300)
    assert answer.action == tuple(table.argmax(1))
    assert answer.options[0].mean == pytest.approx(table.max(1).sum())


def test_a_script_that_sees_the_hidden_state_lends_the_answer_nothing():
    class Guess(Team):
        def initial_state(self, rng):
            return (int(rng.random() < 0.8),)

        def observe(self, state, player):
            return state[1:]

        def pending(self, state):
            return 1 < len(state) < self.units

        def default_action(self, state, rng):
            return state[0]

    team = Guess(9, 2, lambda state, rng: state[1:].count(state[0]))
    answers = [decide(team, 1500, seed) for seed in range(6)]
    assert {answer.action for answer in answers} == {(1,) * 8}
    assert np.mean([answer.options[0].mean for answer in answers]) == pytest.approx(6.4, abs=0.5)
    for best in (answer.options[0] for answer in answers):
        assert abs(best.mean - 6.4) < 3 * best.stderr


def test_priors_guide_the_first_guess_and_prune_keeps_to_them():
    table = effects(10, 6)

    class Advised(Team):
        def prior(self, orders, action):
            return -action

    team = Advised(10, 6, additive(table))
    assert decide(team, 1).action == (0,) * 10
    assert decide(team, 400, prune=2).action == tuple(table[:, :2].argmax(1))


def test_the_likeliest_action_stands_in_for_a_script_that_is_pruned():
    team = Scripted(8, 4, lambda orders, rng: -sum(orders))
    team.prior = lambda orders, action: action if len(orders) % 2 else -action
    assert decide(team, 1, prune=2).action == (0, 3) * 4
    assert decide(team, 300, prune=2).action == (0, 2) * 4


def test_a_part_with_many_actions_is_widened_to_all():
    team = Scripted(2, 100, lambda orders, rng: (orders[0] == 77) + (orders[1] == 31))
    assert decide(team, 3000).action == (77, 31)


def test_slicing_and_units_change_nothing():
    table = effects(10, 4)
    whole = decide(Scripted(10, 4, additive(table, 1.0)), 500)
    joint = JointSearch(environment(Scripted(10, 4, additive(table, 1.0))), [], Options(seed=1))
    for size in itertools.islice(itertools.cycle([1, 7, 0, 17]), 80):
        joint.advance(size)
        joint.answer()
    assert (joint.iterations, joint.answer()) == (500, whole)
    for scale in (1e-9, 1e12):
        score = additive(table * scale, scale)
        scaled = decide(Scripted(10, 4, lambda *run: score(*run) + 50 * scale), 500)  # noqa: B023
        assert scaled.action == whole.action
        assert scaled.options[0].stderr == pytest.approx(whole.options[0].stderr * scale)


def test_means_are_within_their_standard_errors_of_the_truth():
    scores = []
    for seed in range(30):
        table = effects(6, 3, seed)
        chosen = decide(Scripted(6, 3, additive(table, 2.0)), 250, seed).options[0]
        scores.append((chosen.mean - additive(table)(chosen.action, None)) / chosen.stderr)
    assert abs(np.mean(scores)) < 0.6
    assert 0.6 < np.std(scores) < 1.4


def test_a_few_noisy_parts_with_no_script_get_an_honest_mean():
    misses = 0
    for seed in range(20):
        table = effects(4, 4, seed)
        chosen = search(Team(4, 4, additive(table, 1.0)), iterations=500, seed=seed).options[0]
        misses += abs(chosen.mean - additive(table)(chosen.action, None)) > 2 * chosen.stderr
    assert misses <= 3


def test_each_part_lists_its_chosen_action_first_and_what_the_others_would_cost():
    table = effects(6, 3)
    answer = decide(Scripted(6, 3, additive(table)), 400)
    assert answer.options[1].action == (0,) * 6
    for row, chosen, options in zip(table, answer.action, answer.parts, strict=True):
        assert [option.action for option in options] == row.argsort()[::-1].tolist()
        for option in options:
            cost = row[chosen] - row[option.action]
            assert options[0].mean - option.mean == pytest.approx(cost, abs=0.1)


@pytest.mark.parametrize("table", [np.zeros((6, 3)), np.tile([0.0, 1.0, -1.0], (6, 1))])
def test_it_can_stop_early(table):
    team = Scripted(6, 3, additive(table))
    joint = JointSearch(environment(team), [], Options(seed=1, stop_early=True))
    joint.advance(5000)
    assert joint.iterations < 200
    assert joint.answer().action == tuple(table.argmax(1))


class Sequel(Scripted):
    """After the joint action comes one more decision, in which the script takes 0."""

    def __init__(self, units, width, score, mover=0):
        super().__init__(units, width, score)
        self.mover = mover

    def actions(self, orders):
        return range(self.width if len(orders) <= self.units else 0)

    def player(self, orders):
        return self.mover * (len(orders) >= self.units)

    def step(self, orders, action, rng):
        orders = (*orders, action)
        reward = self.score(orders, rng) if len(orders) > self.units else 0.0
        return orders, (reward, -reward)


def test_a_choice_that_needs_a_good_sequel_is_found():
    def score(orders, rng):
        bonus = 5.0 * (orders[3] == 2 and orders[-1] == 1)
        return bonus + 2.0 * (orders[0] == 1) - sum(map(bool, orders)) + rng.gauss(0, 0.3)

    answer = decide(Sequel(6, 3, score), 3000)
    assert answer.action == (1, 0, 0, 2, 0, 0)
    assert answer.options[0].mean == pytest.approx(4, abs=0.6)


def test_a_choice_that_an_opponent_could_punish_is_dropped():
    def score(orders, rng):
        trap = 6.0 * (orders[3] == 1 and orders[-1] == 2)
        return sum(order == 1 for order in orders[:-1]) - trap + rng.gauss(0, 0.3)

    action = decide(Sequel(6, 3, score, mover=1), 3000).action
    assert [order == 1 for order in action] == [True, True, True, False, True, True]


@pytest.mark.parametrize(("case", "best"), [("needs a good sequel", -4), ("can be punished", 0)])
def test_one_order_among_many_is_judged_by_what_follows(case, best):
    team = cases.TEAMS[f"an order {case}"]
    assert cases.team_losses(team, runs=3000, searches=10) == [best] * 10


def test_a_search_with_trees_repeats_from_its_iterations():
    team = Sequel(5, 3, lambda orders, rng: orders[1] * orders[-1] - orders[1] + rng.random())
    first = search(team, seed=3, iterations=3000, watch=lambda progress: False)
    stepwise = JointSearch(environment(team), [], Options(seed=3))
    for _ in range(120):
        stepwise.advance(25)
    assert stepwise.answer() == (first.action, first.options, first.parts)
    assert first.action[1] == 2
    assert len(first.best[1]) == 6


def test_an_order_that_is_legal_in_few_worlds_is_not_given():
    class Fords(Scripted):
        def initial_state(self, rng):
            return (rng.random() < 0.3,)

        def observe(self, state, player):
            return state[1:]

        def actions(self, state):
            return range(2 + state[0] if len(state) < self.units else 0)

        def pending(self, state):
            return 1 < len(state) < self.units

    team = Fords(8, 3, lambda state, rng: sum((0, 1, 9)[order] for order in state[1:]))
    assert {decide(team, 1500, seed).action for seed in range(6)} == {(1,) * 7}


class Tangle:
    """The number of parts, their actions and their rewards depend on the part before."""

    def __init__(self, seed):
        self.seed = seed
        if seed % 3:
            self.default_action = lambda state, rng: self.actions(state)[0]
        if seed % 2:
            self.prior = lambda state, action: math.inf if action[1] == 2 else action[0]

    def initial_state(self, rng):
        return ()

    def actions(self, state):
        rng = Random(hash((self.seed, len(state), state[-1:])))
        if len(state) > rng.randint(2, 9):
            return []
        return rng.sample(list(itertools.product(range(3), repeat=2)), rng.randint(1, 6))

    def pending(self, state):
        return bool(state and self.actions(state))

    def step(self, state, action, rng):
        assert action in self.actions(state)
        return (*state, action), hash((self.seed, state[-1:], action)) % 5 + rng.random()


@pytest.mark.parametrize("seed", range(12))
def test_any_shape_of_action_gets_a_whole_legal_answer_at_any_budget(seed):
    tangle, prune = Tangle(seed), 3 if seed % 4 == 1 else None
    joint, script = JointSearch(environment(tangle), [], Options(seed=seed, prune=prune)), None
    for iterations in (1, 1, 7, 11, 30, 100, 250):
        joint.advance(iterations)
        action, options, parts = joint.answer()
        assert action == options[0].action == tuple(part[0].action for part in parts)
        for option in options:
            state = ()
            for part in option.action:
                state, _ = tangle.step(state, part, Random())
            assert not tangle.pending(state)
        script = script or options[0].action
        assert all(options[0].mean >= each.mean for each in options if each.action == script)


def test_threads_change_nothing():
    duel = load_simulator("firefight", blue=6, red=6)
    one, two = (search(duel, iterations=2000, seed=1, threads=threads) for threads in (1, 2))
    assert one == two
    assert one.best == two.best


def test_a_simulator_that_draws_from_the_global_generator_is_seeded():
    simulator, before = Scripted(8, 3, lambda orders, rng: random.random()), random.getstate()
    assert search(simulator, iterations=50, seed=1) == search(simulator, iterations=50, seed=1)
    assert random.getstate() == before


def test_a_few_lucky_runs_do_not_make_the_parts_gamble():
    """Each of 8 parts takes a sure 0.8, or gambles: 1, but one time in ten -10."""

    def step(done, action, rng):
        lost = rng.random() < 0.1
        return done + 1, 0.8 if action == "sure" else -10.0 if lost else 1.0

    members = {"pending": lambda done: 0 < done < 8, "default_action": lambda done, rng: "sure"}
    team = sim(lambda done: ("sure", "gamble") * (done < 8), step, **members)
    parts = [part for seed in range(40) for part in search(team, iterations=100, seed=seed).action]
    assert parts.count("gamble") < 0.06 * len(parts)


@pytest.mark.parametrize("seed", range(4))
def test_no_part_has_a_mean_that_no_run_can_earn(seed):
    team = Team(6, 4, lambda orders, rng: float(max(orders) == 1))
    team.default_action = lambda orders, rng: 0
    means = [o.mean for part in search(team, seed=seed).parts for o in part if o.mean is not None]
    assert 0 <= min(means) <= max(means) <= 1


@pytest.mark.parametrize("units", [3, 12])
def test_a_rare_disaster_that_any_run_has_met_keeps_the_script(units):
    assert cases.team_losses(cases.Gamble(units), searches=8) == [0] * 8


@pytest.mark.parametrize(("units", "width"), [(3, 2), (4, 3)])
def test_a_joint_action_is_not_dropped_for_one_unlucky_run(units, width):
    def wins(orders, rng):
        chance = 0.9 if set(orders) == {1} else 0.5 - 0.08 * sum(map(bool, orders))
        return float(rng.random() < chance)

    team = Scripted(units, width, wins)
    assert {search(team, seed=seed).action for seed in range(6)} == {(1,) * units}
