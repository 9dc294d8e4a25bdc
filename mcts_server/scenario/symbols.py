"""What a MIL-STD-2525 or APP-6 symbol code says, beside its type.

Editions B and C have 15 letters. Edition D has 20 digits.
"""

from functools import lru_cache
from typing import NamedTuple

ECHELONS = (
    "team",
    "squad",
    "section",
    "platoon",
    "company",
    "battalion",
    "regiment",
    "brigade",
    "division",
    "corps",
    "army",
    "army group",
    "region",
)
_ECHELON_LETTERS = dict(zip("ABCDEFGHIJKLM", ECHELONS, strict=True))
_ECHELON_DIGITS = dict(zip(map(str, [*range(11, 19), *range(21, 26)]), ECHELONS, strict=True))
_IDENTITIES = {"friendly": "FADM23", "hostile": "HSJK56", "neutral": "NL4"}
_IDENTITY_MARKS = {mark: name for name, marks in _IDENTITIES.items() for mark in marks}


class Symbol(NamedTuple):
    """The modifiers of a symbol code."""

    identity: str = ""  # friendly, hostile or neutral, if it says
    echelon: str = ""  # one of ECHELONS, if it says
    platform: bool = False  # it shows one vehicle, weapon, aircraft, ship or site, and not a unit
    headquarters: bool = False
    dummy: bool = False
    destroyed: bool = False


@lru_cache(maxsize=1024)
def read_symbol(code: str) -> Symbol:
    """The modifiers of a code, which may be cut short or empty."""
    code = code[:20].upper().ljust(20, "-")
    if code[:2].isdigit():
        return Symbol(
            _IDENTITY_MARKS.get(code[3], ""),
            _ECHELON_DIGITS.get(code[8:10], ""),
            code[4:6] not in ("00", "10", "11"),
            code[7] in "2367",
            code[7] in "1357",
            code[6] == "4",
        )
    platform = code[4] in "EI" if code[2] == "G" else code[2] in "APSU" and code[4] != "U"
    mobility = code[10] in "MN"  # the next letter then says how it moves
    return Symbol(
        _IDENTITY_MARKS.get(code[1], ""),
        "" if mobility or code[10] == "H" else _ECHELON_LETTERS.get(code[11], ""),
        platform,
        code[10] in "ABCD",
        code[10] in "CDFG",
        code[3] == "X",
    )
