"""The names of `mcts_server.scenario`, which the manual also imports from this package."""

from mcts_server.scenario import *  # noqa: F403
