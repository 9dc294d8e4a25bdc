"""Simulators whose answers are known in closed form. The file is a plugin too."""

import math
import os
import time
from random import Random

from mcts_server import Turn, hookimpl


def near(estimate, truth):
    """Within twice the interval: one in twenty of the intervals themselves would miss."""
    return abs(estimate.mean - truth) <= 2 * estimate.margin + 1e-9


class Forks:
    """At each fork the high road adds that fork's lift to the chance of winning 1."""

    def __init__(self, lifts=(0.05, 0.5, 0.0), base: float = 0.2, roads=("low", "high")):
        self.lifts, self.base, self.roads = lifts, base, roads

    def initial_state(self, rng):
        return ()

    def actions(self, state):
        return self.roads if len(state) < len(self.lifts) else ()

    def chance(self, state):
        return self.base + sum(a for a, road in zip(self.lifts, state) if road == self.roads[1])  # noqa: B905

    def step(self, state, action, rng):
        state += (action,)
        return state, float(not self.actions(state) and rng.random() < self.chance(state))

    def default_action(self, state, rng):
        return self.roads[0]


class Bet:
    """`bold` returns `edge` more than `safe`, with shared luck and some `noise` of its own."""

    def __init__(self, edge: float = 1.0, noise: float = 1.0, size: int = 1, pause: float = 0.0):
        self.edge, self.noise, self.size, self.pause = edge, noise, size, pause
        self.policies = {name: lambda state, rng, name=name: name for name in ("safe", "bold")}

    def initial_state(self, rng):
        return "open"

    def actions(self, state):
        return ("safe", "bold") if state == "open" else ()

    def step(self, state, action, rng):
        if self.pause:
            time.sleep(self.pause)
        shared, own = rng.gauss(self.size, 1), rng.gauss(self.edge, self.noise)
        return "closed", shared + own * (action == "bold")


class Raid:
    """Each of 4 is lost with chance `risk`, halved by `care`, and each survivor scores with 1/2."""

    def __init__(self, risk: float = 0.4):
        self.risk = risk
        self.policies = {name: lambda state, rng, name=name: name for name in ("haste", "care")}

    def initial_state(self, rng):
        return None

    def actions(self, state):
        return () if state else ("haste", "care")

    def step(self, state, action, rng):
        fates = [(rng.random(), rng.random()) for _ in range(4)]
        scores = [b < 0.5 for a, b in fates if a >= self.risk / (1 + (action == "care"))]
        return (4 - len(scores), sum(scores), 10 + rng.random()), sum(scores) - (action == "care")

    def measures(self, state):
        lost, scored, time = state
        return {"own_losses": lost, "enemy_losses": scored} | ({} if lost else {"unhurt_at": time})


class Surface:
    """Returns 2a + b + 3(c - ½)(d - ½) + `bend` × (e - ½)², and some noise. The rest is idle."""

    def __init__(self, a=0.5, b=0.5, c=0.5, d=0.5, e=0.5, bend=0.0, **idle):
        self.mean = 2 * a + b + 3 * (c - 0.5) * (d - 0.5) + bend * (e - 0.5) ** 2

    def initial_state(self, rng):
        return "open"

    def actions(self, state):
        return ["go"] * (state == "open")

    def step(self, state, action, rng):
        return "closed", rng.gauss(self.mean, 0.1)


class Ripple(Surface):
    """Far too rough for a few points to fit."""

    def __init__(self, a=0.5, b=0.5):
        self.mean = math.sin(1000 * a * b)


class Triple(Surface):
    """No factor matters alone, nor any pair."""

    def __init__(self, a=0.0, b=0.0, c=0.0):
        self.mean = a * b * c


class Fragile(Surface):
    """Returns about `a`, but fails at one `stage` if the environment names that value."""

    def __init__(self, a=0, stage="step"):
        self.mean, self.stage = a, stage if os.environ.get("FRAGILE_AT") == str(a) else None
        if self.stage == "build":
            raise ArithmeticError("did not converge")

    def step(self, state, action, rng):
        if rng.random() < 0.3 and self.stage:
            raise (SystemExit if self.stage == "exit" else ArithmeticError)("did not converge")
        return super().step(state, action, rng)


class Hinge(Bet):
    """`bold` gains as much as `x` is above `at`, but nothing within `flat` of it."""

    def __init__(self, x=0.0, at=0.0, flat=0.0, refused=None):
        if x == refused:
            raise ValueError("refused")
        super().__init__(edge=math.copysign(max(abs(x - at) - flat, 0), x - at), noise=0)


class Coin:
    """A hidden coin is to be called. A peek costs 0.1 and shows it."""

    def initial_state(self, rng):
        return rng.choice(["heads", "tails"]), "unseen"

    def actions(self, state):
        return {"unseen": ("heads", "tails", "peek"), "seen": ("heads", "tails")}.get(state[1], ())

    def step(self, state, action, rng):
        if action == "peek":
            return (state[0], "seen"), -0.1
        return (state[0], "over"), float(action == state[0])

    def observe(self, state, player):
        return state[0] if state[1] == "seen" else "nothing"


class Nim:
    """Two players take 1 or 2 of the sticks. Whoever takes the last wins."""

    def __init__(self, sticks=4):
        self.sticks = sticks

    def initial_state(self, rng):
        return self.sticks, 0

    def actions(self, state):
        return [take for take in (1, 2) if take <= state[0]]

    def player(self, state):
        return state[1]

    def step(self, state, take, rng):
        left, mover = state[0] - take, state[1]
        return (left, 1 - mover), tuple(float(left == 0 and p == mover) for p in (0, 1))


class LentForks:
    """`Forks`, as a program that can only be restarted. Its actions are lists, as in JSON."""

    def __init__(self):
        self.model = Forks(roads=(["low"], ["high"]))

    def reset(self, seed):
        self.state, self.rng = (), Random(seed)
        return self.turn(0.0)

    def reseed(self, seed):
        self.rng = Random(seed)

    def step(self, action):
        self.state, reward = self.model.step(self.state, action, self.rng)
        return self.turn(reward)

    def turn(self, reward):
        return Turn(list(self.model.actions(self.state)), reward, len(self.state), ["low"])


class Peeker:
    """Someone else's planner for `Coin`."""

    def __init__(self, simulator, options):
        self.seen = None

    def decide(self):
        return self.seen or "peek"

    def update(self, action, observation):
        self.seen = observation


@hookimpl
def mcts_simulators():
    return {
        "bet": Bet,
        "coin": Coin,
        "forks": Forks,
        "fragile": Fragile,
        "hinge": Hinge,
        "lent_forks": LentForks,
        "raid": Raid,
        "ripple": Ripple,
        "surface": Surface,
        "triple": Triple,
    }


@hookimpl
def mcts_policies():
    return {"peeker": Peeker}
