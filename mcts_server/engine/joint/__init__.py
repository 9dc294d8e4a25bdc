"""Searching a joint action of any width."""

from mcts_server.engine.joint.search import JointSearch, is_wide

__all__ = ["JointSearch", "is_wide"]
