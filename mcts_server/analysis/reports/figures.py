"""Pieces that several figures are drawn from."""

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.transforms import ScaledTranslation

from mcts_server.analysis.reports.page import COLOURS
from mcts_server.analysis.reports.words import clipped
from mcts_server.statistics import Estimate

_MARKERS = "osD^v<>"
_DENSE = 300  # more marks than this are drawn as an image, to keep the page small


def commonest(names: Sequence[str]) -> list[str]:
    """As many distinct names as there are colours, the last standing for any others."""
    found = [name for name, _ in Counter(names).most_common()]
    return found if len(found) <= len(COLOURS) else [*found[: len(COLOURS) - 1], "another"]


def style(number: int, joined: bool = False) -> dict[str, Any]:
    """The look of a series, which differs from its neighbours' in shape as well as colour."""
    look = {"color": COLOURS[number % len(COLOURS)], "marker": _MARKERS[number % len(_MARKERS)]}
    return look | {"linestyle": "-" if joined else "none", "markersize": 4, "linewidth": 1.2}


def errors(estimates: Sequence[Any]) -> np.ndarray:
    """How far the intervals reach below and above their means. One with no ends is not drawn."""
    reaches = np.array([(e.mean - e.low, e.high - e.mean) for e in estimates]).clip(0).T
    return np.where(np.isinf(reaches), np.nan, reaches)


def errorbars(
    plot: Any, places: Sequence[float], estimates: Sequence[Any], aside: float = 0, **look: Any
) -> None:
    """Means and their intervals along the x axis, drawn `aside` points over to stay visible."""
    means, dense = [estimate.mean for estimate in estimates], len(places) > _DENSE
    drawn = plot.errorbar(places, means, errors(estimates), rasterized=dense, **look)
    plot.autoscale_view()
    for part in drawn.get_children():
        part.set_transform(
            plot.transData + ScaledTranslation(aside / 72, 0, plot.figure.dpi_scale_trans)
        )


def _lines(label: str, width: int = 60) -> list[str]:
    return textwrap.wrap(clipped(label, 4 * width), width, max_lines=3, placeholder="…")


def height_for(labels: Sequence[str]) -> float:
    """The inches that `intervals` needs."""
    return 0.9 + len(labels) * (0.12 + 0.15 * max(len(_lines(label)) for label in labels))


def intervals(
    plot: Any,
    labels: Sequence[str],
    estimates: Sequence[Estimate | None],
    axis: str,
    *,
    zero: bool = False,
    marked: int | None = None,
) -> None:
    """A labelled line for each estimate, from the top down. One may be `marked` in orange."""
    for place, estimate in enumerate(estimates):
        if estimate:
            look = style(int(place == marked)) | {"markersize": 5, "linewidth": 1.6}
            plot.errorbar([estimate.mean], [place], xerr=errors([estimate]), **look)
    if zero:
        plot.axvline(0, color=COLOURS[-1], linewidth=1)
    plot.set_yticks(range(len(labels)), ["\n".join(_lines(label)) for label in labels])
    plot.set(ylim=(len(labels) - 0.4, -0.6), xlabel=clipped(axis, 60))


def boxes(plot: Any, places: Any, summaries: Sequence[Sequence[float]], colour: str) -> None:
    """Level box plots, each from five quantiles and a mean."""
    low, left, median, right, high, mean = np.array(summaries).T
    plot.hlines(places, low, high, color=colour, linewidth=1)
    plot.barh(places, right - left, 0.75, left, color=colour, alpha=0.6)
    plot.vlines(median, places - 0.38, places + 0.38, color="black", linewidth=1.2)
    plot.plot(mean, places, "D", markersize=3.5, color="white", markeredgecolor="black")
    plot.use_sticky_edges = False


def legend(plot: Any, keys: Sequence[Any], names: Sequence[str]) -> None:
    """A key above the whole figure."""
    names = ["\n".join(_lines(name, 105)) for name in names]
    columns = max(1, 130 // (max(map(len, names)) + 8))
    # matplotlib leaves out a name that starts with an underscore.
    names = [" " + name if name.startswith("_") else name for name in names]
    plot.figure.legend(keys, names, loc="outside upper center", ncols=columns)


def shares(plot: Any, samples: Mapping[str, np.ndarray], axis: str, colour: int = 0) -> None:
    """Histograms side by side. Where there are few distinct values, each has a bar of its own."""
    values = np.unique(np.concatenate(list(samples.values())).round(10))
    span = float(np.ptp(values)) or 1.0
    step = float(np.diff(values).min()) if len(values) > 1 else span
    if span / step > 30:
        step = span / 20
    centres = values[0] + step * np.arange(round(float(np.ptp(values)) / step) + 1)
    width = min(0.85 * step, span / 6) / len(samples)
    for number, sample in enumerate(samples.values()):
        places = np.rint((sample - values[0]) / step).astype(int).clip(0, len(centres) - 1)
        heights = 100 * np.bincount(places, minlength=len(centres)) / len(sample)
        offset = width * (number - (len(samples) - 1) / 2)
        plot.bar(centres + offset, heights, width, color=COLOURS[colour + number])
    plot.set(xlabel=axis, ylabel="share of runs (%)")
