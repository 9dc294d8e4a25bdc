"""The search is written once: a simulator's kind changes nothing but how a step is taken."""

import pytest

from benchmarks.search import problems
from mcts_server import jit, load_simulator, search
from mcts_server.engine.rules import Algorithm, average
from mcts_server.options import ALGORITHMS


class Plain:
    """A compiled simulator seen only through its plain members."""

    def __init__(self, compiled):
        self._compiled = compiled

    def __getattr__(self, name):
        return getattr(self._compiled, name)


SIMULATORS = {
    "game": lambda: load_simulator("tic_tac_toe", moves=[4]),
    "chance": lambda: problems.garnet(0, horizon=4),
    "wide": lambda: problems.garnet(1, actions=70, horizon=2),
    "hidden": lambda: problems.hidden_garnet(0),
    "scripted": lambda: load_simulator("tiger", horizon=5),
    "joint": lambda: load_simulator("firefight", duel="report"),
}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("name", SIMULATORS)
def test_compiled_and_plain_methods_give_identical_statistics(name, algorithm):
    compiled = SIMULATORS[name]()
    ours, plain = (
        search(simulator, algorithm=algorithm, iterations=600, seed=3)
        for simulator in (compiled, Plain(compiled))
    )
    assert ours == plain
    assert (ours.nodes, ours.best) == (plain.nodes, plain.best)


@jit
def _round_robin(tree, index, depth):
    return tree.nodes[index].visits % tree.nodes[index].count


def test_a_selection_rule_of_ones_own():
    rule = Algorithm(_round_robin, average)
    decision = search(problems.garnet(0), algorithm=rule, iterations=400, seed=1)
    assert [option.visits for option in decision.options] == [100] * 4
