"""Tiny problems with sites, and their best value by trying every move at every hour.

All lies on a line at whole numbers, and every speed is 1. Each rule then bounds a difference of two
times by a whole number, so some best schedule has whole times, and this search is exact.
"""

from itertools import product
from math import cos, inf, sin
from random import Random
from types import SimpleNamespace as Thing

from benchmarks.sorties.instances import tables

_LINE = range(6)
_HOURS = range(-8, 24)


def tiny(seed):
    """Two platforms, three missions, one or two bases of which one may move, and a farp."""
    rng = Random(seed)

    def site(name, kind, opens, closes, stations=inf, turnaround=0):
        return Thing(**locals(), x=rng.choice(_LINE))

    stations, move, opens = rng.choice([1, 1, inf]), rng.randint(1, 7), rng.randint(-1, 5)
    sites = [site("a", "base", -inf, inf, stations)]
    if rng.random() < 0.6:
        later = move + rng.randint(1, 3)
        sites = [site("a", "base", -inf, move, stations), site("a", "base", later, inf, stations)]
    sites.append(site("b", "base", rng.choice([-inf, 1]), rng.choice([inf, 10])))
    sites.append(site("f", "farp", opens, opens + rng.randint(2, 9), inf, rng.randint(0, 2)))
    missions = [
        Thing(start=rng.randint(0, 7), duration=rng.randint(1, 5), x=rng.choice(_LINE))
        for _ in range(3)
    ]
    platforms = [
        Thing(
            endurance=rng.randint(3, 6),
            reset=rng.randint(0, 4),
            home=rng.choice("aaab"),
            worth=[rng.choice([0, *range(1, 10)]) for _ in missions],
        )
        for _ in range(2)
    ]
    return Thing(sites=sites, missions=missions, platforms=platforms)


def documents(problem, hour=1.0, start=0.0):
    """Its files, with the line turned, and time in another unit and from another start."""

    def at(x):
        return x * cos(0.7), x * sin(0.7)

    def when(time):
        return "" if abs(time) == inf else start + time * hour

    return tables(
        missions=[["id", "start", "duration", "x", "y", "value_rate"]]
        + [
            [f"m{i}", when(m.start), m.duration * hour, *at(m.x), 1 / hour]
            for i, m in enumerate(problem.missions)
        ],
        platforms=[["id", "endurance", "speed", "reset", "home"]]
        + [
            [i, p.endurance * hour, 1 / hour, p.reset * hour, p.home]
            for i, p in enumerate(problem.platforms)
        ],
        performance=[["platform", "m0", "m1", "m2"]]
        + [[i, *p.worth] for i, p in enumerate(problem.platforms)],
        sites=[["id", "kind", "x", "y", "open", "close", "stations", "turnaround"]]
        + [
            [
                *(s.name, s.kind, *at(s.x), when(s.opens), when(s.closes)),
                *("" if s.stations == inf else s.stations, s.turnaround * hour),
            ]
            for s in problem.sites
        ],
    )


def _moves(problem, platform, state, hour):
    """Each way to spend the next hour: the state after it, and the point where it hovers, if any.

    A state is (site, hours until ready) on the ground, or (x, hours of fuel) in the air.
    """
    sites = [
        site
        for site in problem.sites
        if site.opens <= hour <= site.closes and (site.kind == "farp" or site.name == platform.home)
    ]
    now = [state]
    for where, left in now:  # take-offs and landings take no time, so the list grows
        if isinstance(where, str):
            more = [(s.x, platform.endurance) for s in sites if s.name == where and not left]
        else:
            downs = {"base": platform.reset}
            more = [(s.name, downs.get(s.kind, s.turnaround)) for s in sites if s.x == where]
        now += [new for new in more if new not in now]
    for where, left in now:
        if isinstance(where, str):
            yield (where, max(left - 1, 0)), None
        elif left:
            yield (where, left - 1), where
            yield from (((x, left - 1), None) for x in (where - 1, where + 1) if x in _LINE)


def best_value(problem):
    """The value of the best schedule."""
    one, two = problem.platforms
    stations = {site.name: site.stations for site in problem.sites}
    share = one.home == two.home and stations[one.home] == 1
    values = {((one.home, 0), (two.home, 0)): 0}
    for hour in _HOURS:
        open_now = [
            (i, m.x) for i, m in enumerate(problem.missions) if 0 <= hour - m.start < m.duration
        ]
        gain = {
            (a, b): max(
                one.worth[i] * (x == a) + two.worth[j] * (y == b and (i != j or x != a))
                for (i, x), (j, y) in product([*open_now, (0, -1)], repeat=2)
            )
            for a, b in product([*_LINE, None], repeat=2)
        }
        moves = [
            {s: list(_moves(problem, p, s, hour)) for s in {pair[i] for pair in values}}
            for i, p in enumerate(problem.platforms)
        ]
        following = {}
        for (first, second), value in values.items():
            for (a, at_a), (b, at_b) in product(moves[0][first], moves[1][second]):
                if not (share and isinstance(a[0], int) and isinstance(b[0], int)):
                    following[a, b] = max(following.get((a, b), 0), value + gain[at_a, at_b])
        values = following
    return max(value for (a, b), value in values.items() if (a[0], b[0]) == (one.home, two.home))
