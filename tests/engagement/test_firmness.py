"""Which orders `decide` keeps, and what it says of them."""

from dataclasses import replace

import pytest

from mcts_server import Options
from mcts_server.engagement import Directive, Engagement
from mcts_server.engagement.tasks.answer import orders_in_words
from mcts_server.engagement.tasks.firmness import Command, Weighed, changed_places, weigh_orders
from mcts_server.engagement.tasks.printing import show_decision
from mcts_server.engagement.tasks.search import decide
from mcts_server.engine.decision import Decision, Option
from mcts_server.scenario import Order, Scenario, Smoke
from mcts_server.scenario.types import Objective
from tests.engagement.command_cases import blue
from tests.engagement.fights import gun, rewards, unit


def hunter(name, y, worth, chance=0.5):
    """One who has a single shot at a lorry of his own, if he closes on it."""
    ours = unit(name, 0, y, gun(chance, 500, rounds=1), speed=10, sensor_range=2000)
    return ours, unit(f"R{name}", 1000, y, value=worth)


def hunt(*worths, chance=0.5, **more):
    pairs = [hunter(f"B{n}", 50_000 * n, worth, chance) for n, worth in enumerate(worths)]
    scenario = Scenario([entity for pair in pairs for entity in pair], stop_time=200)
    return Engagement(scenario, "Blue", assume="scripted", **more)


def all_assault(model, rival="hold"):
    """A decision that tells the whole side to assault, and rates a rival next for each part."""
    action = model._whole(model.blank, "assault", None)
    parts = [
        [Option(d, 9, 0.5, 0.1), Option(Directive(d.unit, rival), 9, 0.4, 0.1)] for d in action
    ]
    return Decision(action, (), 1, 1, parts)


def weigh(model, decision, runs=4000, batch=4000, stop=lambda: False):
    command = Command(model, decision, Weighed(decision.action, {}))
    return weigh_orders([command], runs, batch, stop)


def groups(model, decision):
    found = orders_in_words(model, weigh(model, decision))
    return {group["name"]: group for group in found["groups"]}


@pytest.mark.parametrize("plan", [(), [Order("B1", kind="hold_fire")]])
def test_an_idle_order_is_taken_back_and_the_other_is_worth_its_closed_form(plan):
    model = hunt(8, 0, plan=plan)
    firm, idle = groups(model, all_assault(model)).values()
    assert (firm["name"], firm["words"], firm["firm"]) == ("B0", "assault", True)
    assert firm["matters"]["low"] < 0.5 * 8 / 10 < firm["matters"]["high"]
    assert (idle["changed"], idle["firm"], idle["matters"]) == (False, None, None)


@pytest.mark.parametrize(("rival", "as_good"), [("stand_off", True), ("hold", False)])
def test_an_alternative_is_called_as_good_only_if_it_is(rival, as_good):
    model = hunt(8, 0)
    (other,) = groups(model, all_assault(model, rival))["B0"]["alternatives"]
    assert other["as_good"] is as_good
    assert other["loses"]["mean"] == pytest.approx(0 if as_good else 0.4, abs=0.05)


def at_pace(decision, pace):
    whole, *parts = decision.action
    return replace(decision, action=(whole._replace(pace=pace), *parts))


def test_of_paces_that_are_as_good_the_full_one_is_given():
    model = hunt(8, 8)
    found = groups(model, at_pace(all_assault(model), 1 / 2))
    assert [group["words"] for group in found.values()] == ["assault"] * 2


def dash(speed):
    """Smoke covers the objective only from 175 s, so B0 must go at 4 to 5 m/s. B1 has a lorry to
    close on. The plan has both do otherwise."""
    ours, lorry = hunter("B1", 50_000, 8, chance=1)
    own = unit("B0", 0, 0, gun(0.1, 10), speed=speed), replace(ours, speed=speed)
    scenario = Scenario(
        [*own, lorry, unit("R", 1000, 400, gun(1, 460), value=0)],
        stop_time=240,
        objective=Objective("Blue", 1000, 0, 50, 1),
        smoke=[Smoke(1000, 400, 99, 175, 999)],
        plan=[Order("B0", x=1000, y=0), Order("B1", kind="hold_fire")],
    )
    model = Engagement(scenario, "Blue", assume="scripted")
    action = Directive("Blue", "move", "objective"), Directive("B0"), Directive("B1", "assault")
    parts = [[Option(Directive(d.unit, "withdraw"), 9, 0.4, 0.1)] for d in action]
    return model, at_pace(Decision(action, (), 1, 1, parts), 1 / 8)


@pytest.mark.parametrize("speed", [12, 36, 100, 200])
def test_a_pace_is_found_between_and_beyond_those_of_the_search(speed):
    model, decision = dash(speed)
    orders = orders_in_words(model, weigh(model, decision, 100))["orders"]
    assert [4 <= order["speed"] <= 5 for order in orders] == [True, True]


def test_what_is_lost_without_a_paced_order_is_what_the_other_orders_alone_lose():
    model, decision = dash(36)
    result = orders_in_words(model, weigh(model, decision, 100))
    orders = [Order(**order) for order in result["orders"]]

    def value(plan):
        return rewards(Engagement(model.scenario, "Blue", plan=plan), 4).mean()

    assert len(orders) == 2
    for group in result["groups"]:
        others = [order for order in orders if order.unit not in group["units"]]
        assert group["matters"]["mean"] == pytest.approx(value(orders) - value(others))
        assert group["alternatives"][0]["words"] == "withdraw, and go no faster than 4.5 m/s"


def test_small_losses_do_not_add_up(monkeypatch):
    monkeypatch.setattr(
        "mcts_server.engagement.tasks.firmness._is_negligible", lambda loss: loss.mean < 0.15
    )
    model = hunt(*[1] * 8, chance=1)  # each order is worth 1/16
    weighed = weigh(model, all_assault(model), 400)[0].weighed
    assert len(changed_places(model, weighed.action)) == len(weighed.worth) == 6


def test_too_few_runs_keep_the_orders_and_say_so(monkeypatch):
    monkeypatch.setattr(Engagement, "run_seconds", 0.01)
    result = decide(hunt(8, 0), Options(iterations=60, seed=1), replications=20)
    assert {group["firm"] for group in result["groups"] if group["changed"]} == {None}
    assert any("which orders matter" in note for note in result["notes"])


def test_a_stop_leaves_nothing_half_weighed():
    model, calls = hunt(8, 0), iter(range(99))
    assert weigh(model, all_assault(model), 4000, 100, lambda: next(calls) > 9) == []


def test_every_seed_orders_only_the_unit_that_matters_and_the_table_says_so(capsys):
    for seed in range(3):
        result = decide(hunt(8, 0, 0), Options(iterations=600, seed=seed))
        assert [(g["name"], g["firm"]) for g in result["groups"] if g["changed"]] == [("B0", True)]
    show_decision(result)
    shown = capsys.readouterr().out
    assert ": firm" in shown
    assert "({low:.3f} to {high:.3f})".format(**result["groups"][0]["matters"]) in shown


def test_an_order_that_fresh_runs_show_to_be_beaten_gives_way_to_its_rival():
    ours = unit("B", 0, 0, gun(1, 500), speed=10, sensor_range=2000)
    theirs = unit("R1", 1000, 0, gun(0.5, 100, rounds=1)), unit("R2", 2500)
    model = Engagement(Scenario([ours, *theirs], stop_time=100), "Blue", assume="scripted")
    withdraw = (Directive("B", "withdraw"),)
    tried = [Option(withdraw[0], 9, 0.5, 0.1), Option(Directive("B", "assault"), 9, 0.4, 0.1)]
    (group,) = groups(model, Decision(withdraw, (), 1, 1, [tried])).values()
    assert (group["words"], group["firm"]) == ("assault", True)


def test_neither_of_two_leaders_who_do_the_same_job_is_indispensable():
    own = [unit(id, 0, 0, gun(1, 500), speed=10, sensor_range=2000) for id in ("B1", "B2")]
    scenario = Scenario([*own, unit("R", 1000)], blue(control="delegated"), stop_time=200)
    model = Engagement(scenario, "Blue", assume="scripted")
    commands = [
        Command(leader, decision, Weighed(decision.action, {}))
        for leader in model.leaders
        for decision in [all_assault(leader)]
    ]
    found = orders_in_words(model, weigh_orders(commands, 400, 400, lambda: False))["groups"]
    assert [(group["changed"], group["matters"]["mean"]) for group in found] == [(True, 0)] * 2


def test_written_orders_start_after_the_order_delay():
    scenario = Scenario(hunter("B", 0, 8), blue(order_delay=30), time=100, stop_time=300)
    model = Engagement(scenario, "Blue", assume="scripted")
    (order,) = orders_in_words(model, weigh(model, all_assault(model)))["orders"]
    assert (order["kind"], order["at"]) == ("assault", 130)
