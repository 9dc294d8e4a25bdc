"""Scheduling as a sequence of decisions, after §4.1 of the report: who takes the next mission?"""

import math
from collections.abc import Sequence
from random import Random
from typing import Self

import numpy as np

from mcts_plugins.sorties.problem import LANDING, TAKEOFF, VISIT, Problem
from mcts_plugins.sorties.stops import Stop, Stops, add_stop
from mcts_server import Compiled, Int32, StructArray, StructRow, TypedStruct, jit

ROLLOUTS = ("random", "greedy", "epsilon", "pruned", "guided")
_RANDOM, _GREEDY, _EPSILON, _PRUNED, _GUIDED = range(len(ROLLOUTS))
_GUIDED_TURNS = 16  # decisions of one mission that a guide remembers
_NOWHERE = -1


class _LatestSortie(StructRow):
    """A platform's latest sortie, with its latest visit."""

    takeoff: float
    arrive: float  # when that visit begins
    left: float  # and ends
    land: float
    origin: Int32  # the place of take-off, or _NOWHERE if that visit was not its first
    place: Int32  # the mission visited
    destination: Int32  # the place of landing
    station: Int32  # that it holds, if its base is short of them


class AssignmentState(TypedStruct):
    """What has been decided so far."""

    mission: int = 0  # the one to decide, or _NOWHERE at the end
    done: int = 0  # so many missions at the front of `order` are finished with
    rest: np.ndarray  # [mission] when its undecided part starts
    turns: np.ndarray  # [mission] how many decisions it has had
    sorties: StructArray[_LatestSortie]  # [platform]
    free: np.ndarray  # [station] from when
    holder: np.ndarray  # [station] the platform until then
    gains: np.ndarray  # [platform] what it would earn on this mission
    offer: StructArray[_LatestSortie]  # one row: the sortie last worked out


class Assignments(Compiled):
    """Each step gives the mission that starts next, or what is left of one, to a platform or none.

    Action p is platform p, and the last action is none. With `chain`, a platform may go straight on
    from its latest mission. It always flies from and to its own base, and never leaves early.
    """

    def __init__(self, problem: Problem, chain: bool = False) -> None:
        missions, fleet = len(problem.missions), len(problem.platforms)
        self.labels = range(fleet + 1)
        self.chain, self.rollout, self.epsilon, self.keep = chain, _RANDOM, 0.0, 0
        self.guide = np.full((missions, _GUIDED_TURNS), -1)  # actions for `guided` to follow
        self.worth = problem.worth.T.copy()  # [mission, platform]
        self.order = np.argsort(problem.open[:missions], kind="stable")
        self.endurance, self.pace, self.reset = problem.endurance, 1 / problem.speed, problem.reset
        self.x, self.y, self.open, self.close = problem.x, problem.y, problem.open, problem.close
        self.home, self.to_position = problem.home, problem.to_position
        self.instant, self.min_time = problem.instant, problem.min_time
        # The positions and the stations of site s are those from entry s to entry s + 1.
        site = problem.site[missions:]
        self.positions = np.argsort(site, kind="stable")
        self.first_position = np.concatenate([[0], np.cumsum(np.bincount(site))])
        self.limited = problem.is_limited
        stations = np.where(self.limited, problem.stations, 0).astype(np.int64)
        self.first_station = np.concatenate([[0], np.cumsum(stations)])
        sorties = _LatestSortie.zeros(fleet)
        sorties["takeoff"] = sorties["land"] = -np.inf
        self.blank: AssignmentState = AssignmentState(
            rest=problem.open[:missions],
            turns=np.zeros(missions, np.int32),
            sorties=sorties,
            free=np.full(stations.sum(), -np.inf),
            holder=np.zeros(stations.sum(), np.int64),
            gains=np.zeros(fleet),
            offer=_LatestSortie.zeros(1),
        )

    def start(self, state: AssignmentState, rng: Random) -> None:
        _next_decision(self, state)

    def legal(self, state: AssignmentState, out: np.ndarray) -> int:
        if state.mission == _NOWHERE:
            return 0
        count = 0
        for platform in range(len(state.gains)):
            out[count] = platform
            count += state.gains[platform] > 0
        out[count] = len(state.gains)
        return count + 1

    def apply(self, state: AssignmentState, action: int, rng: Random) -> float:
        return _assign(self, state, action)

    def merit(self, state: AssignmentState, action: int) -> float:
        """The immediate reward. None comes first, so that neither bias nor pruning loses it."""
        return state.gains[action] if action < len(state.gains) else math.inf

    def policy(self, state: AssignmentState, rng: Random) -> int:
        """The rollout policies of §4.1.4, and `guided`: ε-greedy, but true to `guide` if it can."""
        gains, rollout = state.gains, self.rollout
        if rollout == _PRUNED:
            return _among_best(gains, self.keep - 1, rng)
        if rollout == _RANDOM or (rollout != _GREEDY and rng.random() < self.epsilon):
            return _among_all(gains, rng)
        if rollout == _GUIDED and state.turns[state.mission] < _GUIDED_TURNS:
            action = self.guide[state.mission, state.turns[state.mission]]
            if action == len(gains) or (action >= 0 and gains[action] > 0):
                return action
        return _next_best(gains, math.inf, -1)

    def rolling(self, rollout: str, epsilon: float = 0.1, keep: int = 3) -> Self:
        """This simulator with another rollout policy. `pruned` chooses among `keep` actions."""
        return self.using(rollout=ROLLOUTS.index(rollout), epsilon=float(epsilon), keep=keep)

    def follow(self, actions: Sequence[int]) -> None:
        """Make a whole run of actions, or none at all, the guide."""
        self._replay(actions, self.guide)

    def schedule(self, actions: Sequence[int]) -> Stops:
        """The stops that a whole run of actions leads to."""
        stops = self._replay(actions, self.guide.copy())
        stops = stops[np.argsort(stops["platform"], kind="stable")]
        goes_on = stops["place"] == _NOWHERE  # no take-off, and so no landing just before it
        return stops[~(goes_on | np.roll(goes_on, -1))]

    def _replay(self, actions: Sequence[int], guide: np.ndarray) -> Stops:
        stops, guide[:] = Stop.zeros(3 * len(actions)), -1
        return stops[: _record(self, self.blank.copy(), np.array(actions, np.int64), stops, guide)]


@jit(inline=True)
def _next_best(gains: np.ndarray, ceiling: float, last: int) -> int:
    """The platform that follows `last`, which gains `ceiling`, in order of gain. Or else none."""
    chosen, highest = len(gains), 0.0
    for platform, gain in enumerate(gains):
        if gain > highest and (gain < ceiling or (gain == ceiling and platform > last)):
            chosen, highest = platform, gain
    return chosen


@jit(inline=True)
def _count(gains: np.ndarray) -> int:
    count = 0
    for gain in gains:
        count += gain > 0
    return count


@jit(inline=True)
def _among_best(gains: np.ndarray, most: int, rng: Random) -> int:
    """One of the `most` best platforms, or none, all equally likely."""
    count = min(_count(gains), most)
    rank, chosen = rng.randrange(count + 1), -1
    if rank == count:
        return len(gains)
    for _ in range(rank + 1):
        chosen = _next_best(gains, gains[chosen] if chosen >= 0 else math.inf, chosen)
    return chosen


@jit(inline=True)
def _among_all(gains: np.ndarray, rng: Random) -> int:
    skip = rng.randrange(_count(gains) + 1)
    for platform, gain in enumerate(gains):
        skip -= gain > 0
        if skip < 0:
            return platform
    return len(gains)


@jit(inline=True)
def _consider(
    sim: Assignments, state: AssignmentState, platform: int, origin: int, takeoff: float, at: float
) -> None:
    """Make the offer a visit that can begin `at`, if that lasts longer than the offer so far."""
    mission, offer, base = state.mission, state.offer[0], sim.home[platform]
    arrive, missions = max(at, state.rest[mission]), len(state.rest)
    for index in range(sim.first_position[base], sim.first_position[base + 1]):
        place = missions + sim.positions[index]
        leg = sim.to_position[mission, place - missions] * sim.pace[platform]
        deadline = min(takeoff + sim.endurance[platform], sim.close[place])
        left = min(sim.close[mission], deadline - leg)
        needed = max(offer.left - offer.arrive + sim.instant, sim.min_time[mission] - sim.instant)
        if left - arrive > needed and sim.open[place] <= deadline:
            offer.origin, offer.takeoff, offer.arrive, offer.left = origin, takeoff, arrive, left
            offer.destination, offer.land = place, max(left + leg, sim.open[place])


@jit(inline=True)
def _make_offer(sim: Assignments, state: AssignmentState, platform: int) -> float:
    """Work out the longest visit that a platform can pay to the mission, and return its length."""
    mission, offer, last = state.mission, state.offer[0], state.sorties[platform]
    base, pace = sim.home[platform], sim.pace[platform]
    offer.arrive = offer.left = 0.0
    has_fuel = sim.chain and last.takeoff + sim.endurance[platform] > state.rest[mission]
    if has_fuel and (not sim.limited[base] or state.holder[last.station] == platform):
        dx, dy = sim.x[mission] - sim.x[last.place], sim.y[mission] - sim.y[last.place]
        at = last.left + math.sqrt(dx * dx + dy * dy) * pace
        _consider(sim, state, platform, _NOWHERE, last.takeoff, at)
    ready, offer.station = last.land + sim.reset[platform], sim.first_station[base]
    if sim.limited[base]:
        for station in range(sim.first_station[base], sim.first_station[base + 1]):
            if state.free[station] < state.free[offer.station]:
                offer.station = station
        has_any = sim.first_station[base] < sim.first_station[base + 1]
        ready = max(ready, state.free[offer.station]) if has_any else math.inf
    if ready < sim.close[mission]:
        for index in range(sim.first_position[base], sim.first_position[base + 1]):
            place = len(state.rest) + sim.positions[index]
            leg = sim.to_position[mission, sim.positions[index]] * pace
            takeoff = max(ready, sim.open[place], min(state.rest[mission] - leg, sim.close[place]))
            if takeoff <= sim.close[place]:
                _consider(sim, state, platform, place, takeoff, takeoff + leg)
    return offer.left - offer.arrive


@jit
def _next_decision(sim: Assignments, state: AssignmentState) -> None:
    """Go on to the earliest mission that some platform can serve."""
    order, rest = sim.order, state.rest
    while True:
        while state.done < len(order) and rest[order[state.done]] == math.inf:
            state.done += 1
        if state.done == len(order):
            state.mission = _NOWHERE
            return
        mission = order[state.done]
        for other in order[state.done + 1 :]:
            if sim.open[other] > rest[mission]:
                break
            if rest[other] < rest[mission] or (rest[other] == rest[mission] and other < mission):
                mission = other
        state.mission, served = mission, False
        for platform in range(len(state.gains)):
            worth = sim.worth[mission, platform]
            state.gains[platform] = worth * _make_offer(sim, state, platform) if worth > 0 else 0.0
            served |= state.gains[platform] > 0
        if served:
            return
        rest[mission] = math.inf


@jit
def _assign(sim: Assignments, state: AssignmentState, platform: int) -> float:
    mission, reward, rest = state.mission, 0.0, math.inf
    if platform < len(state.gains):
        reward = sim.worth[mission, platform] * _make_offer(sim, state, platform)
        offer, last = state.offer[0], state.sorties[platform]
        offer.place = mission
        if offer.origin == _NOWHERE:
            offer.station = last.station
        state.sorties[platform] = offer
        if sim.limited[sim.home[platform]]:
            state.free[offer.station], state.holder[offer.station] = offer.land, platform
        if offer.left < sim.close[mission] - sim.instant:
            rest = offer.left
    state.rest[mission] = rest
    state.turns[mission] += 1
    _next_decision(sim, state)
    return reward


@jit
def _record(
    sim: Assignments, state: AssignmentState, actions: np.ndarray, stops: Stops, guide: np.ndarray
) -> int:
    """Take the actions. Keep each as a guide, and its sortie as it then stands. Count the stops."""
    _next_decision(sim, state)
    count = 0
    for platform in actions:
        if state.turns[state.mission] < _GUIDED_TURNS:
            guide[state.mission, state.turns[state.mission]] = platform
        _assign(sim, state, platform)
        if platform == len(state.gains):
            continue
        last = state.sorties[platform]
        count = add_stop(stops, count, platform, TAKEOFF, last.origin, last.takeoff, last.takeoff)
        count = add_stop(stops, count, platform, VISIT, last.place, last.arrive, last.left)
        count = add_stop(stops, count, platform, LANDING, last.destination, last.land, last.land)
    return count
