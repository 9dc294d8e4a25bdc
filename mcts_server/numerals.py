"""Reads a number as people type it: with either decimal mark, grouped digits or a per cent sign."""

import re

from mcts_server.errors import InputError

# For each decimal mark: digits, perhaps in groups of three, then a fraction and an exponent.
_SPELLINGS = {
    ".": re.compile(
        r"[+-]?(?=\.?\d)(?:[1-9]\d{0,2}(?:[, ']\d{3})+|\d*)(?:\.\d*)?(?:[eE][+-]?\d+)?"
    ),
    ",": re.compile(r"[+-]?(?=,?\d)(?:[1-9]\d{0,2}(?:[. ']\d{3})+|\d*)(?:,\d*)?(?:[eE][+-]?\d+)?"),
}
_TO_PYTHON = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
_TYPOGRAPHY = str.maketrans({"−": "-", "’": "'", "\xa0": " ", "\u202f": " ", "\u2009": " "})


def number_readings(text: str) -> dict[str, float]:
    """What a text means under each decimal mark, "." and ",", that fits it."""
    text, scale = text.translate(_TYPOGRAPHY).strip(), 1
    if text.endswith("%"):
        text, scale = text[:-1].rstrip(), 100
    return {
        mark: float(text.translate(_TO_PYTHON[mark])) / scale
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(text)
    }


def read_number(text: str, mark: str | None = None) -> float:
    """The number in a text. `mark`, the decimal mark of its file, settles one such as 1,500."""
    readings = number_readings(text)
    if not readings:
        raise InputError(f"a number is needed, but found {text[:40]!r}")
    if mark in readings:
        return readings[mark]
    low, *others = sorted(set(readings.values()), key=abs)
    if others:
        raise InputError(
            f"{text[:40]!r} may mean {low:g} or {others[0]:g}. Write it so that only one can be "
            f"meant, such as {low:.4f} or {others[0]:.0f}"
        )
    return low
