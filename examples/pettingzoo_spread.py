"""Commands the three agents of `simple_spread`, who are to cover three landmarks.

It needs `pip install pettingzoo mpe2`.
"""

import numpy as np
from mpe2 import simple_spread_v4

from mcts_plugins.bridges import PettingZoo
from mcts_server import Advisor

BRAKING = 0.3  # seconds in which an agent's present speed is spent


def nearest_landmark(agent, seen):
    """The script: push towards the nearest landmark, along the axis on which it is furthest."""
    velocity, landmarks = seen[:2], seen[4:10].reshape(3, 2)
    x, y = min(landmarks, key=np.linalg.norm) - BRAKING * velocity
    return (2 if x > 0 else 1) if abs(x) > abs(y) else (4 if y > 0 else 3)


def spread(cycles=25):
    env = simple_spread_v4.parallel_env(max_cycles=cycles)
    return PettingZoo(env, team=True, visible=True, policy=nearest_landmark)


def main(seed=1):
    live = spread()
    turn, total = live.reset(seed), 0
    with Advisor(spread, seed=seed, hindsight=True) as advisor:  # all chance is shown at the start
        while turn.actions:
            turn = live.step(advisor.choose(turn))
            total += turn.reward
    print(f"The team earned {total:.1f}.")


if __name__ == "__main__":
    main()
