"""The form that a schedule takes inside the search.

It is apart from `problem` so that bad input is refused before numba loads.
"""

from mcts_server import Int32, StructArray, StructRow, jit


class Stop(StructRow):
    """A take-off, a visit or a landing."""

    platform: Int32
    kind: Int32  # TAKEOFF, VISIT or LANDING
    place: int  # a mission, or a position of a site
    begin: float
    end: float  # the same as `begin`, except in a visit


Stops = StructArray[Stop]
"""A schedule: by platform, and then in the order flown."""


@jit(inline=True)
def add_stop(
    stops: Stops, count: int, platform: int, kind: int, place: int, begin: float, end: float
) -> int:
    """Write a stop after the first `count`, if there is room. Count it either way."""
    if count < len(stops):
        stop = stops[count]
        stop.platform, stop.kind, stop.place = platform, kind, place
        stop.begin, stop.end = begin, end
    return count + 1
