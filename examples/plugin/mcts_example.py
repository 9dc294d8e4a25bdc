"""One plugin of each kind. Install this folder, or pass this file to `mcts --plugin`."""

from dataclasses import dataclass, field

from lxml import etree

import mcts_server
from mcts_server import Options, Task, hookimpl
from mcts_server.scenario import Fields, Scenario, local_name


class Roster:
    """An adapter for documents like `roster.xml`."""

    def recognises(self, root):
        return local_name(root) == "Roster"

    def read(self, root, weapons):
        entities = []
        for row in Fields(root).rows("Piece"):
            with row:  # gives any error this row's line
                kind = weapons.find(row.text("kind"), default=False)
                place = row.number("east"), row.number("north")
                entities.append(kind.entity(row.text("callsign"), row.text("team"), *place))
        return Scenario(entities, weapons_table=weapons.name)

    def write(self, scenario, orders):
        root = etree.Element("Moves")
        for unit, target, _weapon in orders:
            etree.SubElement(root, "Move", piece=unit, attacks=target or "")
        return root


class Raid:
    """A simulator. Each further target adds to the haul, and risks all of it."""

    def __init__(self, risk: float = 0.3):
        self.risk = risk

    def initial_state(self, rng):
        return 1  # the haul so far, or None once the raid is over

    def actions(self, state):
        return [] if state is None else ["press on", "withdraw"]

    def step(self, state, action, rng):
        if action == "withdraw":
            return None, float(state)
        return (None if rng.random() < self.risk else state + 1), 0.0


class Cautious:
    """A policy for `Raid`: press on once, and then withdraw."""

    def __init__(self, simulator, options):
        self.haul = 1

    def decide(self):
        return "press on" if self.haul < 2 else "withdraw"

    def update(self, action, observation):
        self.haul = observation


def northern_edge(picture, count, rng):
    """A sampler: each hidden enemy is somewhere along the northern edge of its box."""
    boxes = [enemy.box for enemy in picture.hidden]
    return [[(rng.uniform(b.min_x, b.max_x), b.max_y) for b in boxes] for _ in range(count)]


@dataclass(frozen=True)
class Advise:
    """Say whether a raid should press on."""

    haul: int
    risk: float = field(default=0.3, metadata={"help": "The chance of losing all at each target."})
    options: Options = field(default_factory=Options)


def advise(request, watch):
    """The function of a task."""
    raid = Raid(request.risk)
    decision = mcts_server.search(raid, state=request.haul, watch=watch, **vars(request.options))
    return {"action": decision.action, "seed": decision.seed, "iterations": decision.iterations}


@hookimpl
def mcts_adapters():
    return {"roster": Roster()}


@hookimpl
def mcts_simulators():
    return {"raid": Raid}


@hookimpl
def mcts_policies():
    return {"cautious": Cautious}


@hookimpl
def mcts_samplers():
    return {"northern_edge": northern_edge}


@hookimpl
def mcts_tasks():
    return {"advise": Task(Advise, advise)}
