"""Searching a joint action of any width."""

from mcts_server.engine.joint.search import Answer, JointSearch, is_wide

__all__ = ["Answer", "JointSearch", "is_wide"]
