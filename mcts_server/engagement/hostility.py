"""Who fights whom in a scenario."""

from collections import defaultdict

from mcts_server.scenario.types import Entity, Scenario

Stance = tuple[str, frozenset[str]]
"""A side, and the ids of those to whom an entity of it behaves otherwise than the side does."""


class Hostility:
    """A scenario's own `hostile`, for many pairs at once."""

    def __init__(self, scenario: Scenario) -> None:
        self._entities, self._by_id = scenario.entities, scenario.by_id
        self._enemies = {side.name: set(scenario.enemies(side.name)) for side in scenario.sides}
        exceptions = defaultdict(set)
        for one in scenario.entities:
            for other in filter(None, map(scenario.by_id.get, (*one.spares, *one.fights))):
                if scenario.hostile(one, other) != (other.side in self._enemies[one.side]):
                    exceptions[one.id].add(other.id)
                    exceptions[other.id].add(one.id)
        self._exceptions = {id: frozenset(others) for id, others in exceptions.items()}

    def stance(self, entity: Entity) -> Stance:
        """What decides whom an entity fights."""
        return entity.side, self._exceptions.get(entity.id, frozenset())

    def fights(self, stance: Stance, other: Entity) -> bool:
        """Whether those with a stance fight an entity."""
        return (other.side in self._enemies[stance[0]]) != (other.id in stance[1])

    def opposed(self, side: str) -> tuple[list[Entity], list[Entity]]:
        """A side's entities, and those that fight any of them. The dead are included."""
        friends = [e for e in self._entities if e.side == side]
        stances = set(map(self.stance, friends))
        enemies = [
            e
            for e in self._entities
            if (
                any(self.fights(stance, e) for stance in stances)
                if e.id in self._exceptions
                else e.side in self._enemies[side]
            )
        ]
        return friends, enemies

    def engaged(self, side: str) -> list[str]:
        """A side, its enemies, their enemies, and so on."""
        found = [side]
        for name in found:
            found += sorted({e.side for e in self.opposed(name)[1]}.difference(found))
        return found
