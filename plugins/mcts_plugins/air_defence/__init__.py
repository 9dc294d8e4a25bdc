"""Naval air defence, after DREV TM-9504. `docs/learning.md` states the rules."""

from mcts_plugins.air_defence.simulator import AirDefence

__all__ = ["AirDefence"]
