import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcts_server import InputError
from mcts_server.scenario import ANY, Entity, Lethality, Scenario, Side, Weapon

GUN = Weapon("gun", 1000, 5, {"tank": (0.8, 0.4), "bird": 0.0, ANY: 0.1}, min_range=200)


def test_kill_probabilities():
    assert [GUN.kill_probability("tank", d) for d in (199, 200, 1000, 1001)] == [0, 0.8, 0.4, 0]
    assert GUN.kill_probability("tank", 600) == pytest.approx(0.6)
    assert (GUN.kill_probability("truck", 600), GUN.against("bird")) == (0.1, None)


bands = st.lists(st.integers(0, 100), min_size=2, max_size=2).map(sorted)


@given(bands, bands, st.integers(0, 100))
def test_a_shot_needs_both_range_bands(own, row, distance):
    lethality = Lethality(0.9, 0.1, *row)
    weapon = Weapon("w", own[1], 1, {"t": lethality}, own[0])
    expected = lethality.at(distance) if own[0] <= distance <= own[1] else 0
    assert weapon.kill_probability("t", distance) == pytest.approx(expected)


def test_the_scenario_types_can_be_imported_from_the_engagement_too():
    from mcts_server import engagement, scenario

    assert engagement.read_scenario is scenario.read_scenario
    assert engagement.Entity is Entity
    assert not hasattr(engagement, "Nothing")


def test_alliances_and_neutrals():
    sides = [Side("Police", ()), Side("A", ["X"]), Side("B", ()), Side("X", ["B"])]
    entities = [Entity(name, name, 0, 0, weapons=[GUN]) for name in ("Police", "B", "X")]
    scenario = Scenario(entities, sides)
    assert [scenario.enemies(side.name) for side in sides] == [[], ["X"], ["X"], ["A", "B"]]
    assert (scenario.deciding_side(), scenario.deciding_side("x")) == ("B", "X")
    with pytest.raises(InputError, match="unknown side 'Y'"):
        scenario.deciding_side("Y")


def test_sides_default_to_those_of_the_entities():
    scenario = Scenario(
        [Entity("a", "A", 0, 0, weapons=[GUN.loaded(0)]), Entity("b", "B", 0, 0, weapons=[GUN])]
    )
    assert (scenario.enemies("A"), scenario.deciding_side()) == (["B"], "B")


@pytest.mark.parametrize(
    "make",
    [
        lambda: Weapon("w", 10, 1, {ANY: 1.5}),
        lambda: Weapon("w", 10, 0, {}),
        lambda: Weapon("w", 10, 1, {}, min_range=20),
        lambda: GUN.loaded(-1),
        lambda: Entity("a", "A", math.nan, 0),
        lambda: Entity(7, "A", 0, 0),
        lambda: Entity("a", "A", 0, 0, weapons=[GUN, GUN]),
        lambda: Scenario([Entity("a", "A", 0, 0), Entity("a", "B", 0, 0)]),
        lambda: Scenario([Entity("a", "A", 0, 0, target="b")]),
        lambda: Scenario([Entity("a", "A", 0, 0)], [Side("B")]),
    ],
)
def test_nothing_unsound_can_be_made(make):
    with pytest.raises(InputError):
        make()
