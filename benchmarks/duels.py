"""Families of random duels, for the benchmarks and tests of fire allocation."""

import json
from collections.abc import Callable
from random import Random

from mcts_plugins.firefight import random_duel
from mcts_server.allocation import Choice, Duel, Unit

Armoury = Callable[[Random, str, list[str]], list[dict[str, float]]]


def armed(blue: int, red: int, seed: int, armoury: Armoury) -> Duel:
    """A duel in which `armoury(rng, unit, enemies)` gives the rates of each unit's choices."""
    rng = Random(seed)
    blues, reds = [f"B{n}" for n in range(blue)], [f"R{n}" for n in range(red)]

    def unit(name: str, enemies: list[str]) -> Unit:
        return Unit(name, [Choice(f"c{n}", r) for n, r in enumerate(armoury(rng, name, enemies))])

    return Duel([unit(name, reds) for name in blues], [unit(name, blues) for name in reds])


def uniform(blue: int, red: int, seed: int) -> Duel:
    """Each unit has one choice for each enemy, and two area choices that reach half of them."""

    def armoury(rng: Random, unit: str, enemies: list[str]) -> list[dict[str, float]]:
        areas = [{e: rng.uniform(0, 0.5) for e in enemies if rng.random() < 0.5} for _ in range(2)]
        return [{enemy: rng.random()} for enemy in enemies] + areas

    return armed(blue, red, seed, armoury)


def graded(blue: int, red: int, seed: int) -> Duel:
    """Units differ widely in firepower and in protection."""

    def armoury(rng: Random, unit: str, enemies: list[str]) -> list[dict[str, float]]:
        power = rng.lognormvariate(0, 0.8)
        softness = {e: Random(f"{seed} {e}").lognormvariate(0, 0.8) for e in enemies}
        return [{e: power * softness[e] * rng.lognormvariate(0, 0.3)} for e in enemies]

    return armed(blue, red, seed, armoury)


def specialists(blue: int, red: int, seed: int) -> Duel:
    """Each unit can harm about half its enemies, so a stalemate is possible."""

    def armoury(rng: Random, unit: str, enemies: list[str]) -> list[dict[str, float]]:
        return [{enemy: rng.uniform(0.1, 1)} for enemy in enemies if rng.random() < 0.5]

    return armed(blue, red, seed, armoury)


def patchy(blue: int, red: int, seed: int) -> Duel:
    """Units differ in firepower and protection, and each can harm from a quarter to all enemies."""
    share, spread = Random(seed).uniform(0.25, 1), Random(~seed).random()

    def armoury(rng: Random, unit: str, enemies: list[str]) -> list[dict[str, float]]:
        power = rng.lognormvariate(0, spread)
        softness = {e: Random(f"{seed} {e}").lognormvariate(0, spread) for e in enemies}
        harmed = [enemy for enemy in enemies if rng.random() < share]
        return [{e: power * softness[e] * rng.lognormvariate(0, 0.5)} for e in harmed]

    return armed(blue, red, seed, armoury)


def wild(blue: int, red: int, seed: int) -> Duel:
    """Few choices, with few rates, from 1e-6 to 1e6."""

    def armoury(rng: Random, unit: str, enemies: list[str]) -> list[dict[str, float]]:
        return [
            {enemy: 10 ** rng.uniform(-6, 6) for enemy in enemies if rng.random() < 0.5}
            for _ in range(rng.randrange(4))
        ]

    return armed(blue, red, seed, armoury)


def companies(blue: int, red: int, seed: int, kinds: int = 3) -> Duel:
    """A few kinds of unit a side, mixed together, with single-target weapons."""

    def kind(unit: str) -> str:
        return f"{unit[0]}{int(unit[1:]) % kinds}"

    def armoury(rng: Random, unit: str, enemies: list[str]) -> list[dict[str, float]]:
        return [{e: Random(f"{seed} {kind(unit)} {kind(e)}").uniform(0.1, 1)} for e in enemies]

    return armed(blue, red, seed, armoury)


def formations(blue: int, red: int, seed: int, scale: int = 1) -> Duel:
    """Units of 5 to 25 elements × `scale`, with one to three choices of aimed or area fire."""
    rng = Random(seed)
    blues, reds = [f"B{n}" for n in range(blue)], [f"R{n}" for n in range(red)]
    density = rng.choice([0.2, 1]) / scale  # area fire is about as deadly as aimed fire, or more

    def choice(name: str, enemies: list[str]) -> Choice:
        if rng.random() < 0.6:
            return Choice(name, {rng.choice(enemies): rng.uniform(0.05, 2)})
        harmed = rng.sample(enemies, rng.randint(1, len(enemies)))
        return Choice(name, {enemy: density * rng.uniform(0.05, 1) for enemy in harmed}, area=True)

    def unit(name: str, enemies: list[str]) -> Unit:
        choices = [choice(f"c{n}", enemies) for n in range(rng.randint(1, 3))]
        return Unit(name, choices, scale * rng.randint(5, 25))

    return Duel([unit(name, reds) for name in blues], [unit(name, blues) for name in reds])


FAMILIES: dict[str, Callable[[int, int, int], Duel]] = {
    "firefight": random_duel,
    "uniform": uniform,
    "graded": graded,
    "companies": companies,
    "specialists": specialists,
}


def as_json(duel: Duel) -> bytes:
    """The file that holds a duel."""

    def unit(unit: Unit) -> dict[str, object]:
        return {"id": unit.id, "choices": [{"id": c.id, "rates": c.rates} for c in unit.choices]}

    sides = {"blue": list(map(unit, duel.blue)), "red": list(map(unit, duel.red))}
    return json.dumps(sides).encode()
