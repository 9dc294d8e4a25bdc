"""What a scenario says is in its duel, or in the notes."""

from dataclasses import replace

import pytest

from mcts_server.allocation import solve
from mcts_server.engagement import scenario_duel
from mcts_server.engagement.duel import assumptions
from mcts_server.scenario import ANY, Entity, Scenario, Side, Weapon

GUN = Weapon("gun", 500, 10, {ANY: 0.1})
BLUE = Entity("B", "Blue", 0, 0, weapons=[GUN], detected=True)
RED = replace(BLUE, id="R", name="R", side="Red", y=100)
OTHER = replace(RED, id="X", name="X")


def notes(*entities, sides=()):
    scenario = Scenario(entities, sides)
    return assumptions(scenario, "Blue", scenario_duel(scenario, "Blue"))[1:]


def test_a_plain_fight_needs_no_more_notes():
    assert notes(BLUE, RED, replace(OTHER, alive=False)) == []


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"detected": False}, "undetected: X."),
        ({"side": "Green"}, "fight each other: Green, Red."),
        ({"y": 900}, "has a stalemate: X."),
        ({"weapons": [GUN.loaded(0)]}, "while they live: X."),
        ({"hold_fire": True}, "never fire: X."),
        ({"side": "Blue", "takes_orders": False}, "at their best: X."),
        ({"position_error": 50}, "centre of their box: X."),
    ],
)
def test_an_assumption_names_whom_it_touches(change, words):
    [note] = notes(BLUE, RED, replace(OTHER, **change))
    assert note.endswith(words)


def test_neutrals_and_breakpoints():
    sides = [Side("Blue", breakpoint=0.3), Side("Red"), Side("Green", enemies=())]
    neutral, broken = notes(BLUE, RED, replace(OTHER, side="Green"), sides=sides)
    assert neutral.endswith("no enemy of Blue: X.") and broken.endswith("breakpoint: Blue.")


def test_two_that_spare_each_other_do_not_fire_at_each_other():
    friend = replace(OTHER, side="Blue", spares=["R"])
    found = solve(scenario_duel(Scenario([BLUE, friend, RED]))).allocation()
    assert found.blue["X"].choice is None
    assert (found.value, found.stalemate) == pytest.approx((0.75, 0.5))
