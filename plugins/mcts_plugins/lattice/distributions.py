"""Where a target may be: a weight for each cell, at [y, x], with the start at [0, 0]."""

from os import PathLike
from typing import Any

import numpy as np

from mcts_plugins.sorties.tables import is_number, read_csv
from mcts_server import Document, InputError, limits, read_bytes, whole_number

_SIZE, _SIGMA = 40, 4.0


def target_weights(size: int | None, distribution: Any, peaks: Any, sigma: float | None) -> Any:
    """The probability of each cell. No target is at the start, where it would be found at once."""
    shaped = peaks is not None or sigma is not None
    if distribution is None:
        distribution = "gaussian" if shaped else "uniform"
    name = distribution.lower() if isinstance(distribution, str) else None
    if shaped and name != "gaussian":
        raise InputError('peaks and sigma belong to distribution "gaussian"')
    if name in ("uniform", "gaussian"):
        size = whole_number("size", _SIZE if size is None else size, 2, limits.LATTICE_SIZE)
        weights = np.ones((size, size)) if name == "uniform" else _peaked(size, peaks, sigma)
    else:
        weights = _given(distribution)
        if size not in (None, len(weights)):
            raise InputError(f"size is {size}, but the distribution has {len(weights)} rows")
    weights[0, 0] = 0
    if not weights.any():
        raise InputError("the distribution has no weight outside the start, which is cell (0, 0)")
    weights /= weights.max()
    return weights / weights.sum()


def _peaked(size: int, peaks: Any, sigma: float | None) -> np.ndarray:
    sigma = _SIGMA if sigma is None else sigma
    if not isinstance(sigma, int | float) or not 0 <= sigma < np.inf:
        raise InputError(f"sigma must be a finite number, not negative, not {sigma!r}")
    if peaks is None or isinstance(peaks, int):
        count = whole_number("peaks", 1 if peaks is None else peaks, 1, limits.LATTICE_AGENTS)
        along = size * np.arange(1, count + 1) // (count + 1)
        peaks = np.column_stack([along, size - along])
    centres = np.atleast_2d(_numbers(peaks))
    if centres.shape[1:] != (2,) or not np.isfinite(centres).all():
        raise InputError(
            f"peaks must be a count, or places such as [[10, 20], [30, 5]], not {peaks!r}"
        )
    whole_number("the number of peaks", len(centres), 1, limits.LATTICE_AGENTS)
    apart = (np.arange(size) - centres[:, :, None] + size / 2) % size - size / 2  # [peak, axis, i]
    squares = apart**2 - (apart**2).min(axis=2, keepdims=True)
    bells = np.exp(-squares / (2 * max(sigma, 1e-3) * max(sigma, 1e-3)))
    bells /= bells.sum(axis=2, keepdims=True)
    return bells[:, 1].T @ bells[:, 0]


def _numbers(value: Any) -> np.ndarray:
    """An array, which is empty unless `value` is a block of numbers."""
    try:
        return np.array(value, float)
    except (TypeError, ValueError):
        return np.empty(0)


def _given(distribution: Any) -> np.ndarray:
    named = isinstance(distribution, str | PathLike)
    weights = _read(str(distribution)) if named else _numbers(distribution)
    source = distribution if named else "distribution"
    if weights.ndim != 2 or weights.shape[0] != weights.shape[1]:
        found = f", not {len(weights)} rows of {weights.shape[1]}" if weights.ndim == 2 else ""
        raise InputError(
            f"{source}: the weights must be a square of numbers, with no headings{found}"
        )
    whole_number("size", len(weights), 2, limits.LATTICE_SIZE)
    for y, x in np.argwhere(~((weights >= 0) & (weights < np.inf)))[:1]:
        raise InputError(f"{source}: cell ({x}, {y}) has weight {weights[y, x]}; give 0 or more")
    return weights


def _read(path: str) -> np.ndarray:
    if "." not in path and "/" not in path:
        raise InputError(f'distribution must be "uniform", "gaussian" or a CSV file, not {path!r}')
    table = read_csv(Document(path, read_bytes(path, limits.LATTICE_BYTES)))
    rows = table.rows
    while rows and not any(map(is_number, rows[0].cells)):  # a title
        rows = rows[1:]
    whole_number(f"{path}: the number of rows", len(rows), 2, limits.LATTICE_SIZE)
    for row in rows:
        if len(row.cells) != len(rows):
            raise InputError(
                f"{path}, row {row.number}: {len(row.cells)} weights, but there are {len(rows)} "
                "rows. The weights must be a square, with 0 in every empty cell"
            )
    table.learn_marks(cell for row in rows for cell in row.cells)
    return np.array([[table.number(r, x, str(x + 1)) for x in range(len(rows))] for r in rows])
