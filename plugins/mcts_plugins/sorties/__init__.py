"""Sortie scheduling: the ASC-U problem of TRAC-M-TR-13-050, chapter 4. See `docs/sorties.md`."""

from mcts_plugins.sorties.task import ScheduleRequest, schedule

__all__ = ["ScheduleRequest", "schedule"]
