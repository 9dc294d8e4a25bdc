"""The trees grow as the report defines them."""

import math
from collections import Counter

import pytest

from mcts_server import search


class Dice:
    """Two actions at each of three decisions, each with an outcome that never repeats."""

    def initial_state(self, rng):
        return 0, rng.random()

    def actions(self, state):
        return ("a", "b") if state[0] < 3 else ()

    def step(self, state, action, rng):
        return (state[0] + 1, rng.random()), state[1]


def chance_nodes(node, depth=0):
    """The visits of the children of each chance node that has any."""
    children = node.worlds
    if children:
        yield depth, [child.visits for child in children]
    for child in children:
        for option in child.options:
            yield from chance_nodes(child.after(option.action), depth + 1)


def test_kspo_draws_k_states_and_visits_them_evenly():
    tree = search(Dice(), algorithm="kspo", k=3, iterations=5000, exploration=50, seed=1).tree
    found = list(chance_nodes(tree))
    assert all(len(visits) == 3 and max(visits) - min(visits) <= 1 for _, visits in found)
    last_decisions = sum(len(visits) for depth, visits in found if depth == 2)
    assert last_decisions * 2 * 3 == 648  # the report's k(ak)^p, with its last states not kept


def test_kspo_keeps_each_drawn_state():
    seen = Counter()

    class Watched(Dice):
        def step(self, state, action, rng):
            if state[0] == 0:
                seen[state] += 1
            return super().step(state, action, rng)

    search(Watched(), algorithm="kspo", k=4, iterations=300, seed=1)
    assert sorted(seen.values()) == [2, 75, 75, 75, 75]  # the contract's checks step one twice


def test_ispo_draws_a_state_when_the_least_visited_has_as_many_visits_as_there_are_states():
    def by_the_book(total):
        children = [0]
        for _ in range(total):
            if min(children) >= len(children):
                children.append(0)
            children[children.index(min(children))] += 1
        return sorted(children)

    tree = search(Dice(), algorithm="ispo", iterations=777, seed=1).tree
    found = list(chance_nodes(tree))
    assert len(found) > 100
    assert all(sorted(visits) == by_the_book(sum(visits)) for _, visits in found)


def test_uct_nodes_are_action_sequences():
    tree = search(Dice(), algorithm="uct", iterations=500, seed=1).tree
    assert [len(visits) for _, visits in chance_nodes(tree)] == [1] * 7


def test_uct_selects_by_the_reports_formula():
    payoffs = {"a": 0.0, "b": 0.55, "c": 0.8, "d": 1.0}

    class Bandit:
        initial_state = staticmethod(lambda rng: None)
        actions = staticmethod(lambda state: () if state else tuple(payoffs))
        step = staticmethod(lambda state, action, rng: (True, payoffs[action]))

    visits = dict.fromkeys(payoffs, 1)
    for n in range(4, 1000):
        bounds = {a: payoffs[a] + math.sqrt(0.5 * 2 * math.log(n) / visits[a]) for a in visits}
        visits[max(bounds, key=bounds.get)] += 1
    options = search(Bandit(), algorithm="uct", iterations=1000, seed=1).options
    assert {option.action: option.visits for option in options} == visits


@pytest.mark.parametrize("algorithm", ["kspo", "ispo"])
def test_root_averages_worlds_with_equal_weight(algorithm):
    decision = search(Dice(), algorithm=algorithm, iterations=400, seed=1)
    means = [o.mean for w in decision.tree.worlds for o in w.options if o.action == decision.action]
    assert decision.options[0].mean == pytest.approx(sum(means) / len(means))
