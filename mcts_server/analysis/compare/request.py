"""What `mcts compare` asks for."""

from dataclasses import dataclass, field
from typing import Any

from mcts_server.options import Options
from mcts_server.tasks import Document


@dataclass(frozen=True)
class CompareRequest:
    """Compare courses of action on the same random numbers, against each of the enemy's.

    Each course is a scenario, or a file of orders for the scenario before it. Gains are against
    the first.
    """

    courses: tuple[Document, ...]
    side: str | None = None
    weapons: Document | None = None
    adapter: str | None = None
    terrain: Document | None = None
    parameters: dict[str, Any] | None = None  # set in every course
    orders: str | None = None
    assume: str | None = None
    policy: str | None = None  # scripted, unless `options` set up a search
    opponent: str | None = None  # a course or kind of enemy, or several with commas between
    episodes: int | None = None
    files: bool = False  # whether the result holds the report and the tables
    options: Options = field(default_factory=Options)
