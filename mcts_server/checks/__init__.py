"""Tests a simulator or an adapter against its contract, and says how to fix what it finds."""

from mcts_server.checks.adapters import check_adapter
from mcts_server.checks.results import CheckResult, Finding
from mcts_server.checks.simulators import check_simulator

__all__ = ["CheckResult", "Finding", "check_adapter", "check_simulator"]
