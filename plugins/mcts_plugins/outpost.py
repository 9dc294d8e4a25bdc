"""The defence of an outpost (report §5.1). Every figure is notional.

A guard and a quicker reserve are in the outpost, at the origin, with mortars behind them. A patrol
at a post to the south-east has just seen one enemy platoon. Two more are somewhere to the
south-west. The enemy's weapons are deadlier than the defenders' rifles, but do not reach as far.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from mcts_server import Error, jit
from mcts_server.engagement import UNKNOWN, Engagement, State, cvo_policy, reward_scale, shuffle
from mcts_server.scenario import ANY, Box, Entity, Scenario, Waypoint, Weapon

if TYPE_CHECKING:
    from mcts_plugins.outside import OutsideRun

_POST, _MORTARS = Waypoint(800, -600), Waypoint(0, 300)
_WALK = 1.5  # m/s
_LAG = 500.0  # m: the main effort is this far beyond the outpost's sensors when the feint is seen
_give = Engagement.apply


def outpost_scenario(
    mortars: int = 1, sensor_range: float = 900.0, blue_pk: float = 1.0, red_pk: float = 1.0
) -> Scenario:
    """The moment of the first detection. The last two scale each side's kill probabilities."""
    if not 0 <= mortars <= 20:
        raise Error(f"mortars must be from 0 to 20 sections, not {mortars}")
    if not 100 <= sensor_range <= 10_000:
        raise Error(f"sensor_range must be from 100 to 10,000 m, not {sensor_range}")
    if not (0 <= blue_pk <= 5 and 0 <= red_pk <= 5):
        raise Error("blue_pk and red_pk scale the kill probabilities: give each from 0 to 5")
    rifles = Weapon("rifles", 400, 10, {ANY: (0.12 * blue_pk, 0.03 * blue_pk)})
    bombs = Weapon(
        "mortars", 3000, 20, {ANY: 0.04 * blue_pk}, 200, rounds=12, lethal_radius=60, indirect=True
    )
    carbines = Weapon("carbines", 300, 10, {ANY: (0.2 * red_pk, 0.1 * red_pk)})

    def blue(name: str, at: Waypoint, speed: float, weapon: Weapon) -> Entity:
        traits: dict[str, Any] = {"speed": speed, "sensor_range": sensor_range, "weapons": [weapon]}
        return Entity(name, "Blue", at.x, at.y, "Troops", **traits)

    def red(name: str, x: float, y: float, route: Sequence[Waypoint]) -> Entity:
        traits: dict[str, Any] = {"speed": _WALK, "sensor_range": 900.0, "weapons": [carbines]}
        return Entity(name, "Red", round(x), round(y), "Troops", route=route, **traits)

    outpost = Waypoint(0, 0)
    sections = ["Mortars"] if mortars == 1 else [f"Mortars{n + 1}" for n in range(mortars)]
    out, back = sensor_range / math.sqrt(2), round(-(sensor_range + _LAG) / math.sqrt(2))
    feint = red("Feint", _POST.x + out, _POST.y - out, [_POST, outpost, _MORTARS])
    mains = [red(f"Main{n}", back, back, [outpost, _MORTARS, _POST]) for n in (1, 2)]
    box = Box(back - 200, back - 200, back + 200, back + 200)
    entities = [
        blue("Reserve", outpost, 2 * _WALK, rifles),
        blue("Guard", outpost, _WALK, rifles),
        blue("Patrol", _POST, _WALK, rifles),
        *(blue(name, _MORTARS, 0, bombs) for name in sections),
        replace(feint, detected=True),
        *(replace(main, box=box, detected=False, group="Main") for main in mains),
    ]
    return Scenario(entities, stop_time=round(1800 + sensor_range / _WALK))


@jit
def _give_as_published(sim: Any, state: State, action: int, rng: Any) -> float:
    """Ask for orders at the first two detections only, and leave all others to `cvo`."""
    first = state.time == 0
    shuffle(sim.forces, state, rng)  # so that the report's chance nodes have outcomes to draw
    reward = _give(sim, state, action, rng)
    asking = state.given > 0
    while state.part >= 0 and not asking:
        asking = first and state.given == 0 and _contacts(sim, state) > 1
        if not asking:
            reward = _give(sim, state, cvo_policy(sim, state, rng), rng)
    return reward


@jit
def _contacts(sim: Any, state: State) -> int:
    count = 0
    for enemy in range(sim.forces.first[1], len(state.entities)):
        count += state.contacts[0, enemy].status != UNKNOWN
    return count


class Outpost(Engagement):
    """Three platoons and mortars meet a feint, and then the main attack.

    As in the report, each unit attacks or holds, and Blue does not know the enemy's routes. As
    `published`, there are two decisions, and rollouts choose at random.
    """

    def __init__(
        self,
        mortars: int = 1,
        sensor_range: float = 900.0,
        blue_pk: float = 1.0,
        red_pk: float = 1.0,
        published: bool = False,
        leaf_value: bool = False,
        assume: str = "mixture",
        orders: str = "attack,hold",
    ) -> None:
        super().__init__(
            outpost_scenario(mortars, sensor_range, blue_pk, red_pk),
            orders=orders,
            assume=assume,
            groups=False,
            draw_boxes=True,
            scale=reward_scale([outpost_scenario()]),
        )
        if leaf_value:
            vars(self).update(vars(self.with_leaf_value()))
        if published:
            vars(self).update(apply=_give_as_published, policy=None)

    def outside(self, seed: int) -> "OutsideRun":
        """One true run that speaks XML, as a simulation in another program would."""
        from mcts_plugins.outside import OutsideRun

        return OutsideRun(self, seed)
