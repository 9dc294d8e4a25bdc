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
