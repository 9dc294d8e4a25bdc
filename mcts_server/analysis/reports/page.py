"""A report: one HTML file that works offline, and in which all that is given stays text."""

import base64
import hashlib
import io
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.resources import files
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

from mcts_server.analysis.reports.playback import Run, playback_json
from mcts_server.analysis.reports.words import clock
from mcts_server.outputs import write_atomically
from mcts_server.terminal import printable

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#555555")
"""Okabe and Ito's colour-blind-safe set: blue, orange, green, pink, sky, red, yellow, grey."""

_STYLE: Any = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#888888",
    "axes.grid": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "grid.color": "#ececec",
    "image.cmap": "cividis",
    "legend.frameon": False,
    "svg.fonttype": "none",  # the browser draws the text, so any script works and can be searched
    "text.parse_math": False,  # a $ in a name is only a $
    "text.usetex": False,
}
_DRAWING = threading.RLock()  # matplotlib's settings belong to the whole process
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


@dataclass
class Branch:
    """A line of an outline, with a bar that is `share` full, and the lines folded under it."""

    label: str
    detail: str
    share: float
    children: list["Branch"] = field(default_factory=list)


class Page:
    """A report that opens with its finding. Each call adds a block below the last."""

    def __init__(self, title: str, finding: str) -> None:
        self.title, self.finding = title, finding
        self._blocks: list[dict[str, Any]] = []

    def heading(self, text: str) -> None:
        """Start a section."""
        self._blocks.append({"kind": "heading", "text": text})

    def text(self, text: str) -> None:
        """Add a paragraph."""
        self._blocks.append({"kind": "text", "text": text})

    def facts(self, facts: Mapping[str, Any]) -> None:
        """Add a row of figures, each under its name. A pair is a figure and its small print."""
        pairs = {name: v if isinstance(v, tuple) else (v, "") for name, v in facts.items()}
        shown = {name: (_shown(value), detail) for name, (value, detail) in pairs.items()}
        self._blocks.append({"kind": "facts", "facts": shown})

    def table(
        self, header: Sequence[str], rows: Iterable[Sequence[Any]], *, folded: str | None = None
    ) -> None:
        """Add a table. With `folded`, it opens on a click on that text."""
        cells = [list(row) for row in rows]
        numeric = [
            not any(isinstance(row[column], str) for row in cells) for column in range(len(header))
        ]
        shown = [[_shown(cell) for cell in row] for row in cells]
        self._blocks.append(
            {"kind": "table", "header": header, "rows": shown, "numeric": numeric, "folded": folded}
        )

    def outline(self, branches: Sequence[Branch]) -> None:
        """Add a tree whose branches fold."""
        self._blocks.append({"kind": "outline", "branches": branches})

    def playback(self, runs: Sequence[Run], caption: str) -> None:
        """Add a map of each run, with a time slider and the run's events."""
        data, events = playback_json(runs), [run.events() for run in runs]
        self._blocks.append({"kind": "playback", "data": data, "events": events, "text": caption})

    @contextmanager
    def figure(self, caption: str, *, height: float = 3.2, **subplots: Any) -> Iterator[Any]:
        """Add a figure, `height` inches high: `with page.figure("...") as axes: axes.plot(...)`.

        Other keywords go to matplotlib's `subplots`.
        """
        style = _STYLE | {"svg.hashsalt": str(len(self._blocks))}  # ids repeat from run to run
        with _DRAWING, matplotlib.rc_context(style), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has other fonts
            figure = Figure(figsize=(8.6, height), layout="constrained")
            yield figure.subplots(**subplots)
            drawn = io.StringIO()
            unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            figure.savefig(drawn, format="svg", metadata=unsigned)
        svg = drawn.getvalue()
        self._blocks.append({"kind": "figure", "svg": svg[svg.index("<svg") :], "text": caption})

    def html(self) -> str:
        """The whole page. Its policy lets no script run but its own, and lets it load nothing."""
        names = ["save.js"]
        if any(block["kind"] == "playback" for block in self._blocks):
            names += ["drawing.js", "map.js", "playback.js"]
        script = "\n".join((files(__package__) / "templates" / n).read_text("utf-8") for n in names)
        page = _TEMPLATES.get_template("page.html").render(
            title=self.title,
            finding=self.finding,
            blocks=self._blocks,
            clock=clock,
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
        return printable(page)

    def save(self, path: str | Path) -> None:
        """Write the page atomically."""
        write_atomically(path, self.html())


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Real):
        whole = isinstance(value, Integral) or 1000 <= abs(float(value)) < 1e15
        return f"{value:,.0f}" if whole else f"{value:.4g}"
    return "" if value is None else str(value)
