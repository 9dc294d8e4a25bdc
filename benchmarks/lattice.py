"""The slides' two theorems, and tree search against other ways to search a lattice."""

import numpy as np

from mcts_plugins.lattice import Lattice
from mcts_server import Rng, search
from mcts_server.engine.playouts import playouts

ITERATIONS = 100
CASES = {
    "uniform": {},
    "one peak": {"peaks": 1},
    "two peaks": {"peaks": 2},
    "two peaks, two searchers": {"peaks": 2, "searchers": 2},
}


def uct_walk(moves: int, horizon: int) -> np.ndarray:
    """The moves that UCT makes with no memory, as numbers. A target that it finds is replaced."""
    sim, rng = Lattice(81, memory=False).using(horizon=horizon), Rng(1)
    state, taken = sim.initial_state(rng), []
    for seed in range(moves):
        action = search(sim, state=state, algorithm="uct", iterations=100, seed=seed).action
        taken.append(sim.number(action))
        state, _ = sim.step(state, action, rng)
        state = state if sim.actions(state) else sim.initial_state(rng)
    return np.array(taken)


def walk_statistics(moves: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The share of each direction, of each turn, and mean squared displacement ÷ steps."""
    legs = (1j**moves).reshape(-1, 10).sum(axis=1)
    directions, turns = (np.bincount(m, minlength=4) / len(m) for m in (moves, np.diff(moves) % 4))
    return directions, turns, float(np.mean(abs(legs) ** 2) / 10)


def optimal_share(walks: int, iterations: int) -> float:
    """How often UCT reaches a known target at (4, 4) in eight moves."""
    sim, rng, optimal = Lattice(21, memory=False, peaks=[[4, 4]], sigma=0), Rng(1), 0
    for walk in range(walks):
        state = sim.initial_state(rng)
        for seed in range(8 * walk, 8 * walk + 8):
            decision = search(sim, state=state, algorithm="uct", iterations=iterations, seed=seed)
            state, _ = sim.step(state, decision.action, rng)
        optimal += not sim.actions(state)
    return optimal / walks


def drawn_steps(sim: Lattice, policy: str, episodes: int = 10_000) -> float:
    """The mean steps to a target."""
    return float(-playouts(sim, np.arange(episodes), policy=policy).returns.mean())


def path_steps(sim: Lattice, policy: str) -> float:
    """The same along one path, exactly: over every place of the target."""
    return float(-playouts(sim, [1], state=sim.initial_state(Rng(0)), policy=policy).returns[0, 0])


def searched_steps(sim: Lattice, iterations: int, seed: int = 1) -> float:
    """The same for one path of the search. The default walk takes the last thousandth."""
    rng, steps = Rng(seed), 0.0
    belief = sim.observe(sim.initial_state(rng), 0)
    while sim.actions(belief):
        action = sim.default_action(belief, rng)
        if belief.mass > 1e-3:
            action = search(
                sim, state=belief, iterations=iterations, seed=rng.getrandbits(53)
            ).action
        for move in action if isinstance(action, tuple) else (action,):
            belief, reward = sim.step(belief, move, rng)
            steps -= reward
    return steps


def main() -> None:
    directions, turns, spread = walk_statistics(uct_walk(16_000, horizon=500))
    print(f"Theorem 1: directions {directions.round(3)}")
    print(f"           turns {turns.round(3)}")
    print(f"           squared displacement ÷ steps {spread:.2f}")
    print(f"Theorem 2: {optimal_share(100, 1000):.0%} of paths optimal")
    for name, parameters in CASES.items():
        sim = Lattice(40, **parameters)
        baselines = {policy: path_steps(sim, policy) for policy in ("sweep", "greedy")}
        for policy in ("self_avoiding", "levy", "random"):
            baselines[policy] = drawn_steps(sim, policy)
        found = np.mean([searched_steps(sim, ITERATIONS, seed) for seed in (1, 2, 3)])
        print(f"{name}: search {found:.0f},", end=" ")
        print(f"default walk {path_steps(sim, 'default'):.0f},", end=" ")
        print(", ".join(f"{policy} {steps:.0f}" for policy, steps in baselines.items()))


if __name__ == "__main__":
    main()
