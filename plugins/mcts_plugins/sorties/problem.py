"""A scheduling problem."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

TAKEOFF, VISIT, LANDING = range(3)  # the kinds of `stops.Stop`


@dataclass(frozen=True, eq=False)
class Problem:
    """Everything is numbered in row order. The places are the missions, then the sites' positions.

    A limit that was left empty is infinite.
    """

    missions: tuple[str, ...]
    rate: np.ndarray  # [mission]
    min_time: np.ndarray  # [mission]: of one visit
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

    @property
    def is_limited(self) -> np.ndarray:
        """[site]: whether it is home to more platforms than it has stations."""
        return self.stations < np.bincount(self.home, minlength=len(self.sites))

    @cached_property
    def instant(self) -> float:
        """A time too short to be anything but rounding."""
        return 1e-9 * float(np.median([*self.duration[self.duration > 0], *self.endurance]))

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
        stay = np.maximum(self.min_time - self.instant, 0)
        # The soonest that a visit can end, and the latest that it can begin.
        start, end = (self.open[:missions] + stay)[:, None], (self.close[:missions] - stay)[:, None]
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
            found[platform] = out.min(axis=1) + back.min(axis=1) + stay < self.endurance[platform]
        return found & (stay <= self.duration)

    @cached_property
    def worth(self) -> np.ndarray:
        """[platform, mission]: the value of a unit of time there, or 0 if it can spend none."""
        return self.effectiveness * self.rate * self.in_range * (self.duration > 0)

    @cached_property
    def useful(self) -> np.ndarray:
        """The missions that are worth something."""
        return np.flatnonzero(self.worth.any(axis=0))

    @property
    def span(self) -> tuple[float, float]:
        """When the first useful mission starts, and the last ends."""
        return float(self.open[self.useful].min()), float(self.close[self.useful].max())

    def between(self, first: float, last: float) -> tuple["Problem", np.ndarray]:
        """The problem with only this stretch of its missions, and the number here of each place.

        A window that is cut keeps `min_time` more, so that what is left of any visit is a visit.
        """
        kept = self.useful[(self.open[self.useful] < last) & (self.close[self.useful] > first)]
        places = np.concatenate([kept, self.positions])
        if len(kept) == len(self.missions) and first <= self.span[0] and self.span[1] <= last:
            return self, places
        margin = np.concatenate([self.min_time[kept], np.full(len(self.positions), np.inf)])
        part = replace(
            self,
            missions=tuple(self.missions[mission] for mission in kept),
            rate=self.rate[kept],
            min_time=self.min_time[kept],
            effectiveness=self.effectiveness[:, kept],
            site=self.site[places],
            x=self.x[places],
            y=self.y[places],
            open=np.maximum(self.open[places], first - margin),
            close=np.minimum(self.close[places], last + margin),
        )
        vars(part)["in_range"] = self.in_range[:, kept]  # slow to find, and it can only shrink
        return part, places

    def value(self, stops: np.ndarray) -> float:
        """What a schedule is worth."""
        visits = stops[stops["kind"] == VISIT]
        worth = self.worth[visits["platform"], visits["place"]]
        return float(np.sum((visits["end"] - visits["begin"]) * worth))
