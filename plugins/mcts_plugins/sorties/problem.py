"""A scheduling problem, and the form that a schedule takes inside the search."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

TAKEOFF, VISIT, LANDING = range(3)
STOP = np.dtype(
    [("platform", "i4"), ("kind", "i4"), ("place", "i8"), ("begin", "f8"), ("end", "f8")]
)
"""A schedule is an array of stops, by platform and then in the order flown.

A take-off or a landing begins and ends at one instant.
"""


@dataclass(frozen=True, eq=False)
class Problem:
    """Everything is numbered in row order. The places are the missions, then the sites' positions.

    A limit that was left empty is infinite.
    """

    missions: tuple[str, ...]
    rate: np.ndarray  # [mission]
    platforms: tuple[str, ...]
    endurance: np.ndarray  # [platform]
    speed: np.ndarray  # [platform]
    reset: np.ndarray  # [platform]
    home: np.ndarray  # [platform], a site
    effectiveness: np.ndarray  # [platform, mission]
    sites: tuple[str, ...]
    is_base: np.ndarray  # [site]
    stations: np.ndarray  # [site]
    turnaround: np.ndarray  # [site]
    site: np.ndarray  # [place], or -1 for a mission
    x: np.ndarray  # [place]
    y: np.ndarray  # [place]
    open: np.ndarray  # [place]
    close: np.ndarray  # [place]
    has_sites: bool  # whether there was a table of them

    @property
    def positions(self) -> np.ndarray:
        """The places that are positions of sites."""
        return np.arange(len(self.missions), len(self.site))

    @property
    def duration(self) -> np.ndarray:
        """The length of each mission's window."""
        return self.close[: len(self.missions)] - self.open[: len(self.missions)]

    def distance(self, a: np.ndarray | int, b: np.ndarray | int) -> np.ndarray:
        """From places `a` to places `b`."""
        return np.hypot(self.x[a] - self.x[b], self.y[a] - self.y[b])

    @cached_property
    def to_position(self) -> np.ndarray:
        """[place, position]: the distance."""
        return self.distance(np.arange(len(self.site))[:, None], self.positions)

    @cached_property
    def in_range(self) -> np.ndarray:
        """[platform, mission]: false if no sortie could make a visit, whatever else is flown."""
        missions, site = len(self.missions), self.site[self.positions]
        start, end = self.open[:missions, None], self.close[:missions, None]
        found = np.zeros(self.effectiveness.shape, bool)
        for platform in np.flatnonzero(self.stations[self.home] > 0):
            fuel, speed = self.endurance[platform] * (1 + 1e-12), self.speed[platform]
            hops = (self.to_position[missions:] <= fuel * speed) | (site[:, None] == site)
            farp, reached = ~self.is_base[site], site == self.home[platform]
            while (more := hops[reached].any(axis=0) & farp & ~reached).any():
                reached = reached | more
            opens, closes = self.open[missions:][reached], self.close[missions:][reached]
            leg = self.to_position[:missions, reached] / speed
            out = np.where((opens + leg < end) & (start < closes + fuel), leg, np.inf)
            back = np.where((start + leg < closes) & (opens < end + fuel), leg, np.inf)
            found[platform] = out.min(axis=1) + back.min(axis=1) < self.endurance[platform]
        return found

    @cached_property
    def worth(self) -> np.ndarray:
        """[platform, mission]: the value of a unit of time there, or 0 if it can spend none."""
        return self.effectiveness * self.rate * self.in_range * (self.duration > 0)

    @property
    def demand(self) -> float:
        """The total length of the missions that are worth something."""
        return float(self.duration[self.worth.any(axis=0)].sum())

    def value(self, stops: np.ndarray) -> float:
        """What a schedule is worth."""
        visits = stops[stops["kind"] == VISIT]
        worth = self.worth[visits["platform"], visits["place"]]
        return float(np.sum((visits["end"] - visits["begin"]) * worth))
