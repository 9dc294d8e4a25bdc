"""The outpost as the report searches it (§5.1), beside the default search.

The report uses kspo with k = 2 and random rollouts at the first two detections, and leaves all
other orders to the constrained value optimiser. The default decides at every contact and death.
"""

import sys

from mcts_server import load_simulator, search
from mcts_server.analysis import play

EPISODES = int(sys.argv[1]) if len(sys.argv) > 1 else 50
ITERATIONS = 1000

ways = {
    "As published": (load_simulator("outpost", published=True), {"algorithm": "kspo", "k": 2}),
    "Default search": (load_simulator("outpost"), {}),
}
for name, (simulator, options) in ways.items():
    settings = {"iterations": ITERATIONS, "seed": 1, **options}
    print(f"{name}: {play(simulator, episodes=EPISODES, **settings)}")
    print(f"    first orders: {simulator.describe(search(simulator, **settings).action)}")
print(f"cvo alone: {play('outpost', 'cvo', episodes=10_000, seed=1)}")
