"""The compiled battle against the same rules stepped by a clock."""

import numpy as np
import pytest

from mcts_server.engagement import Engagement
from mcts_server.scenario import Scenario, Waypoint
from mcts_server.scenario.ground import GroundArea
from tests.engagement import generated
from tests.engagement.clockwork import Clockwork
from tests.engagement.fights import gun, played, start, unit

LATENESS = 1.0  # seconds by which the times of a kill may differ
TICK = 0.5  # in battles of chance
ALLOWANCE = 0.02  # of a mean: the clock opens fire up to a tick late, in a minute or more

# A line of sight past smoke opens only at a mover's next look, and an entity's elements reload at
# their mean time. Neither is exact, so those mixtures are left to the battles of chance.
MOVING = {"strength": False, "smoke": False}
AT_REST = {"routes": False, "several_weapons": False}


def compiled(scenario, plan):
    return Engagement(scenario, "Blue", plan=plan, opponent="scripted")


def measures(sim, runs):
    result = played(sim, runs)
    return {"reward": result.returns[:, 0]} | result.measures


def agrees(sim, clockwork):
    """Whether two runs have the same kills at nearly the same times, and the same measures."""
    kills = sorted((kill["victim"], kill["time"]) for kill in sim.kills(start(sim)))
    expected = [(id, pytest.approx(time, abs=LATENESS)) for time, id in clockwork.kills]
    found = measures(sim, 1)
    return kills == sorted(expected, key=lambda kill: kill[0]) and all(
        found[name][0] == pytest.approx(value) for name, value in clockwork.measures().items()
    )


@pytest.mark.parametrize("third_side", [False, True], ids=["two sides", "up to three"])
@pytest.mark.parametrize("features", [MOVING, AT_REST], ids=["moving", "at rest"])
def test_sure_shots_kill_the_same_entities_at_the_same_times(features, third_side):
    differing, fights = [], 0
    for seed in range(25):
        scenario = generated.scenario(seed, third_side=third_side, **generated.CERTAIN, **features)
        plan = generated.plan(scenario, seed)
        sim = compiled(scenario, plan)
        fights += bool(sim.kills(start(sim)))
        # A coarse tick may merge two close events, which a fine one tells apart.
        runs = (Clockwork(scenario, plan, tick=tick).play() for tick in (1 / 4, 1 / 64))
        if not any(agrees(sim, run) for run in runs):
            differing.append(seed)
    assert fights > 15
    assert differing == []


def assert_same_means(battles, runs):
    """Compare each measure in each battle, and its total over them all."""
    rows = []
    for number, (scenario, plan) in enumerate(battles):
        found = measures(compiled(scenario, plan), 2000)
        seeds = range(number * runs, (number + 1) * runs)
        slow = [Clockwork(scenario, plan, seed, TICK).play().measures() for seed in seeds]
        names = list(slow[0])
        fast = np.array([found[name] for name in names])
        means = np.mean([list(run.values()) for run in slow], axis=0)
        rows.append([means, fast.mean(axis=1), fast.var(axis=1) * (1 / runs + 1 / 2000)])
    for label, row in [*enumerate(rows), ("total", np.sum(rows, axis=0))]:
        for name, expected, mean, variance in zip(names, *row, strict=True):
            margin = 4 * variance**0.5 + ALLOWANCE * mean + 1e-9
            assert mean == pytest.approx(expected, abs=margin), (label, name)


def test_generated_battles_of_chance_have_the_same_means():
    scenarios = [generated.scenario(seed) for seed in range(10)]
    assert_same_means([(s, generated.plan(s, seed)) for seed, s in enumerate(scenarios)], runs=15)


RIFLE = gun((0.3, 0.05), reach=500, period=6)
MORTAR = gun(0.3, reach=900, period=10, indirect=True, lethal_radius=40)
WOOD = [(200, -50), (400, -50), (400, 50), (200, 50)]
SKIRMISHES = {
    "dug in": ([unit("B", 0, 0, RIFLE, strength=2), unit("R", 300, 0, RIFLE, dug_in=True)], []),
    "cover": (
        [unit("B", 0, 0, RIFLE, strength=2), unit("R", 300, 0, RIFLE)],
        [GroundArea("wood", WOOD, cover=0.6)],
    ),
    "shells on the spread out": (
        [unit("B", 0, 0, MORTAR), unit("R1", 600, strength=4, radius=70), unit("R2", 630)],
        [],
    ),
    "shells on the unseen": ([unit("B", 0, 0, MORTAR, sensor_range=0), unit("R", 600)], []),
    "suppression": (
        [
            unit("B", 0, 0, gun(0.002, reach=700, period=5, suppression=4)),
            unit("R", 600, 0, gun(0.002, reach=500, period=3), speed=8, route=[Waypoint(100, 0)]),
        ],
        [],
    ),
}


@pytest.mark.parametrize("name", SKIRMISHES)
def test_a_skirmish_that_turns_on_one_rule_has_the_same_means(name):
    entities, areas = SKIRMISHES[name]
    assert_same_means([(Scenario(entities, stop_time=100, areas=areas), ())], runs=100)
