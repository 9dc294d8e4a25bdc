"""What an order may wait for, as its `when` says it."""

import re
from typing import NamedTuple

from mcts_server.errors import InputError
from mcts_server.numerals import read_number

_FORMS = re.compile(
    r"contact"
    r"|losses[\s:>=]*(?P<above>[\d.,]+\s?%?)(\s*/\s*(?P<below>\d+))?(\s+of\s+(?P<force>.+))?"
    r"|enemy[\s_]+in[\s:]+(?P<area>.+)",
    re.IGNORECASE,
)


class Condition(NamedTuple):
    """Contact, unless it has a `share` or an `area`."""

    share: float | None = None  # of the elements of `force` that are lost
    force: str | None = None  # a side, a group or an entity; by default the unit's own side
    area: str | None = None  # the name of one with an enemy in it


def condition_of(text: str) -> Condition:
    """That in a text such as "contact", "losses 1/3 of A Company" or "enemy in Ford"."""
    if not (found := _FORMS.fullmatch(text.strip()[:1000])):
        raise InputError(
            f"unknown condition {text[:60]!r}: when may be 'contact', 'losses SHARE', "
            "'losses SHARE of FORCE' or 'enemy in AREA'"
        )
    if not found["above"]:
        return Condition(area=found["area"])
    above, below = read_number(found["above"]), int(found["below"] or 1)
    if not 0 < above <= below:
        raise InputError(f"the losses in {text[:60]!r} must be a share, such as 0.3, 30% or 1/3")
    return Condition(above / below, found["force"])
