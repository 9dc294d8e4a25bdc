"""The search is written once: a simulator's kind changes nothing but how a step is taken."""

from random import Random

import pytest

from benchmarks.search import problems
from mcts_server import Replay, Turn, jit, load_simulator, search
from mcts_server.engine.rules import Algorithm, average
from mcts_server.options import ALGORITHMS


class Plain:
    """A compiled simulator seen only through its plain members."""

    def __init__(self, compiled):
        self._compiled = compiled

    def __getattr__(self, name):
        return getattr(self._compiled, name)


class Lent:
    """A game that can only be restarted."""

    def __init__(self, game):
        self.game, self.players = game, game.players

    def reset(self, seed):
        self.reseed(seed)
        self.state = self.game.initial_state(self.rng)
        return self.turn(0)

    def step(self, action):
        self.state, rewards = self.game.step(self.state, action, self.rng)
        return self.turn(rewards)

    def turn(self, rewards):
        player = self.game.player(self.state)
        seen = self.game.observe(self.state, player)
        return Turn(self.game.actions(self.state), rewards, seen, player=player)

    def reseed(self, seed):
        self.rng = Random(seed)


class Nim:
    """Take 1 to 3 from a pile, and the last to take wins. Leave a multiple of 4."""

    players = 2

    def __init__(self, pile):
        self.pile = pile

    def initial_state(self, rng):
        return self.pile, 0

    def actions(self, state):
        return [1, 2, 3][: state[0]]

    def player(self, state):
        return state[1]

    def observe(self, state, player):
        return state[0]

    def step(self, state, taken, rng):
        pile, mover = state[0] - taken, state[1]
        return (pile, 1 - mover), [float(pile == 0 and player == mover) for player in (0, 1)]


class Recall:
    """Player 0 takes 0.25, or plays. Player 1 then sees a card, and must name it later."""

    players = 2

    def initial_state(self, rng):
        return 0, None

    def actions(self, state):
        return [["stop", "play"], ["look"], ["wait"], [0, 1, 2], []][state[0]]

    def player(self, state):
        return state[0] % 2

    def observe(self, state, player):
        return state[1] if (state[0], player) == (1, 1) else None

    def step(self, state, action, rng):
        time, card = state
        if time == 0:
            return ((4, None), [0.25, 0]) if action == "stop" else ((1, rng.randrange(3)), [0, 0])
        return (time + 1, card), [time == 3 and action != card, action == card]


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


@pytest.mark.parametrize("pile", [9, 10, 11])
def test_a_lent_game_has_the_tree_and_the_answer_of_a_plain_one(pile):
    for game in Nim(pile), Replay(Lent(Nim(pile)), 1):
        decision = search(game, iterations=3000, seed=1)
        assert decision.action == pile % 4
        assert [len(decision.tree.after(taken).worlds) for taken in (1, 2, 3)] == [1, 1, 1]


def test_a_lent_player_recalls_a_secret_that_the_other_never_sees():
    for game in Recall(), Replay(Lent(Recall()), 1):
        decision = search(game, iterations=3000, seed=1)
        waiting = decision.tree.after("play").after("look")
        assert (decision.action, len(waiting.worlds)) == ("stop", 1)
        assert sorted(card.options[0].action for card in waiting.after("wait").worlds) == [0, 1, 2]


@jit
def _round_robin(tree, index, depth):
    return tree.nodes[index].visits % tree.nodes[index].count


def test_a_selection_rule_of_ones_own():
    rule = Algorithm(_round_robin, average)
    decision = search(problems.garnet(0), algorithm=rule, iterations=400, seed=1)
    assert [option.visits for option in decision.options] == [100] * 4
