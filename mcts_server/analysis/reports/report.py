"""What every result that has a page can do."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mcts_server.analysis.reports.page import Page


class Report:
    """A result that can be read as a sentence, as JSON, or as a page."""

    def page(self) -> "Page":
        """The page, to which more can be added."""
        raise NotImplementedError

    def html(self) -> str:
        """The page as one HTML document."""
        return self.page().html()

    def save(self, path: str | Path) -> None:
        """Write the page to a file."""
        self.page().save(path)


def clock(seconds: float) -> str:
    """A time in a run, as people say it."""
    if abs(seconds) < 10:
        return f"{seconds:.2g} s"
    whole = round(seconds)
    return f"{whole} s" if whole < 600 else f"{whole // 60} min {whole % 60} s"
