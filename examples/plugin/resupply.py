"""A rule for the battle model. Pass this file to `mcts --plugin`."""

import numpy as np

from mcts_server import InputError, hookimpl
from mcts_server.engagement import Rule, distance_to, position, wake


class Resupply(Rule):
    """Every so often, a living lorry refills each friend who is near it."""

    period: float = 120.0  # seconds
    radius: float = 200.0  # m
    rounds: float = 0.0  # handed out so far
    lorries: np.ndarray  # their numbers
    loads: np.ndarray  # [slot] a full one, for each element

    parameters = "period", "radius"
    measures = ("rounds",)

    @classmethod
    def of(cls, scenario, roster, **parameters):
        lorries = np.flatnonzero([entity.type == "Lorry" for entity in roster.entities])
        loads = [weapon.full_load or 0 for entity in roster.entities for weapon in entity.weapons]
        rule = cls(lorries=lorries, loads=np.array(loads, float), **parameters)
        if rule.period < 1:
            raise InputError("the period must be 1 s or more")
        rule.timer = rule.period
        return rule

    def on_timer(self, f, state):
        self.timer = state.time + self.period
        for lorry in self.lorries:
            x, y = position(state, lorry)
            for slot in range(len(f.slots) if state.entities[lorry].strength else 0):
                owner = f.slots[slot].owner
                wanted = self.loads[slot] * state.entities[owner].strength - state.rounds[slot]
                friend = f.traits[owner].side == f.traits[lorry].side
                if wanted > 0 and friend and distance_to(state, owner, x, y) <= self.radius:
                    state.rounds[slot] += wanted
                    self.rounds += wanted
                    wake(state, owner)


@hookimpl
def mcts_rules():
    return {"resupply": Resupply}
