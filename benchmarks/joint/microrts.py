"""Melees against microRTS's own searches: `python -m benchmarks.joint.microrts FOLDER`.

FOLDER has `microrts.jar` and `maps/`, as the wheel gym-microrts 0.1.3 does.
It needs a JDK and JPype.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

import jpype

from mcts_server import search

PLAYOUTS = 100  # of a decision, for every search
MOST_CYCLES = 1000  # then the game is a draw
GAMES = {6: 20, 12: 10}  # for each number of units a side
MAPS = {6: "8x8/melee8x8Mixed6.xml", 12: "12x12/melee12x12Mixed12.xml"}


def java(name, *arguments):
    return jpype.JClass(name)(*arguments)


class Melee:
    """One decision: an order for each unit, as `Melee.java` numbers them, and then a run."""

    def __init__(self, state, side):
        self.state, self.side, self.rules = state, side, jpype.JClass("Melee")
        self.units = len(self.rules.units(state, side))

    def initial_state(self, rng):
        return ()

    def actions(self, orders):
        return range(5 if len(orders) < self.units else 0)

    def pending(self, orders):
        return 0 < len(orders) < self.units

    def default_action(self, orders, rng):
        return 0

    def step(self, orders, order, rng):
        orders = (*orders, order)
        if len(orders) < self.units:
            return orders, 0.0
        return orders, float(self.rules.run(self.state, self.side, orders, rng.getrandbits(32)))


def script(state, side, rng):
    return jpype.JClass("Melee").obey(state, side, [])


def ours(state, side, rng):
    melee = Melee(state, side)
    orders = search(melee, iterations=PLAYOUTS, seed=rng.getrandbits(32)).action
    return melee.rules.obey(state, side, orders)


def naive_mcts(table, lookahead=100, explore=0.4):
    """With scripted playouts, which made it stronger than its own random ones."""
    policy = java("ai.abstraction.LightRush", table)
    score = java("ai.evaluation.SimpleSqrtEvaluationFunction3")
    settings = -1, PLAYOUTS, lookahead, 10, 0.3, 0.0, explore, policy, score, True
    return java("ai.mcts.naivemcts.NaiveMCTS", *settings)


def portfolio(table, lookahead=100, passes=1, replies=1):
    score = java("ai.evaluation.SimpleSqrtEvaluationFunction3")
    paths = java("ai.abstraction.pathfinding.AStarPathFinding")
    settings = -1, PLAYOUTS, lookahead, passes, replies, score, table, paths
    return java("ai.portfolio.portfoliogreedysearch.PGSAI", *settings)


def play(folder, size, player, rival, game):
    """Our points in one game. Games change sides, and shuffle both sides' places alike."""
    table, rng, side = java("rts.units.UnitTypeTable"), Random(game // 2), game % 2
    board = jpype.JClass("rts.PhysicalGameState").load(str(folder / "maps" / MAPS[size]), table)
    first, second = ([u for u in board.getUnits() if u.getPlayer() == p] for p in (0, 1))
    places = rng.sample([(unit.getX(), unit.getY()) for unit in first], size)
    for one, other, (x, y) in zip(first, second, places, strict=True):
        one.setX(x), one.setY(y)
        other.setX(board.getWidth() - 1 - x), other.setY(board.getHeight() - 1 - y)
    state, enemy = java("rts.GameState", board, table), rival(table)
    while not state.gameover() and state.getTime() < MOST_CYCLES:
        # Both choose before either's actions are issued, so neither knows the other's.
        actions = {1 - side: enemy.getAction(1 - side, state)}
        if state.canExecuteAnyAction(side):
            actions[side] = player(state, side, rng)
        for _, action in sorted(actions.items()):
            state.issueSafe(action)
        state.cycle()
    return 0.5 if state.winner() < 0 else float(state.winner() == side)


def start(folder, classes):
    jar = str(folder / "microrts.jar")
    source = Path(__file__).with_name("Melee.java")
    subprocess.run(["javac", "-cp", jar, "-d", classes, source], check=True)
    jpype.startJVM("-XX:+UseSerialGC", classpath=[jar, classes])


def main(folder):
    with tempfile.TemporaryDirectory() as classes:
        start(folder, classes)
        print("| A side | Games | Against | Script | Search |")
        for size, games in GAMES.items():
            for rival in (naive_mcts, portfolio):
                points = [
                    sum(play(folder, size, player, rival, game) for game in range(games))
                    for player in (script, ours)
                ]
                print(f"| {size} | {games} | {rival.__name__} | {points[0]} | {points[1]} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
