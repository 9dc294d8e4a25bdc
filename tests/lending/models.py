"""Small lent simulators whose right answers are plain."""

import random
from random import Random

import numpy as np

from mcts_server import Turn


class Counter:
    """At each of `length` decisions, 1 earns one more than the script's 0, plus shared noise."""

    def __init__(self, length=50, horizon=None):
        self.length, self.horizon, self.calls = length, horizon, 0

    def reset(self, seed):
        self.rng, self.made = Random(seed), 0
        return self.turn(2.0)

    def step(self, action):
        self.made, self.calls = self.made + 1, self.calls + 1
        return self.turn(action + self.rng.random())

    def turn(self, reward):
        actions = [0, 1] if self.made < self.length else []
        return Turn(actions, reward, np.array([self.made, 0.5]), 0, measures={"made": self.made})

    def reseed(self, seed):
        self.rng.seed(seed)


class Saving(Counter):
    def snapshot(self):
        return self.made, self.rng.getstate()

    def restore(self, snapshot):
        self.made, generator = snapshot
        self.rng.setstate(generator)


class Looping:
    """Any of these models, behind an event loop that nothing may be thrown through."""

    def __init__(self, inner):
        self.inner, self.running = inner, False
        for name in ("reseed", "snapshot", "restore", "horizon"):
            setattr(self, name, getattr(inner, name, None))

    def run(self, seed, decider):
        assert not self.running, "the last run was not ended cleanly"
        self.running, self.stopping = True, False
        turn = self.inner.reset(seed)
        while len(turn.actions) and not self.stopping:
            turn = self.inner.step(decider.choose(turn))
        self.running = False
        return turn

    def stop(self):
        self.stopping = True


class Global:
    """It draws from both global generators, and its script is the best policy."""

    def reset(self, seed):
        self.reseed(seed)
        self.made = 0
        return Turn([0, 1], default=1)

    def step(self, action):
        self.made += 1
        noise = random.random() + np.random.random()
        return Turn([0, 1] if self.made < 4 else [], action + noise, noise, 1)

    def reseed(self, seed):
        random.seed(seed)
        np.random.seed(seed)


class Nim:
    """Two players take 1 or 2 from a pile, and the last to take wins. Leave a multiple of 3."""

    def reset(self, seed):
        self.pile, self.mover = 7, 0
        return Turn([1, 2], observation=7)

    def step(self, taken):
        self.pile -= taken
        rewards = [float(self.pile == 0 and player == self.mover) for player in (0, 1)]
        self.mover = 1 - self.mover
        return Turn([1, 2][: self.pile], rewards, self.pile, player=self.mover)

    def reseed(self, seed):
        pass


class Squad:
    """Each of some units picks a target, in one joint action, twice. Unit n should pick n % 3."""

    discount = 0.5

    def __init__(self, units=2):
        self.units = units

    def reset(self, seed):
        self.rng, self.picks, self.rounds = Random(seed), [], 0
        return self.turn(0.0)

    def step(self, action):
        self.picks.append(action[1])
        if len(self.picks) < self.units:
            return self.turn(0.0)
        hits = sum(pick == unit % 3 for unit, pick in enumerate(self.picks))
        self.picks, self.rounds = [], self.rounds + 1
        return self.turn(float(hits))

    def turn(self, reward):
        actions = [(len(self.picks), target) for target in range(3) if self.rounds < 2]
        seen = [self.rounds, *self.picks]
        return Turn(actions, reward, seen, (len(self.picks), 2), pending=bool(self.picks))

    def reseed(self, seed):
        self.rng.seed(seed)


class Investing:
    """Spending earns 1 at once. Saving earns nothing for ever, but the estimate knows better."""

    def reset(self, seed):
        return Turn(["spend", "save", "burn"], value=0.0, priors=[0.5, 0.4, 0.1])

    def step(self, action):
        return Turn(["wait"], float(action == "spend"), value={"save": 5, "burn": 9}.get(action, 0))

    def reseed(self, seed):
        pass


class Pacing:
    """Slow steps take 4 hours and earn 2 an hour; quick ones take 1 and earn 3. It never ends."""

    def reset(self, seed):
        self.now = 0
        return Turn(["slow", "quick"], default="slow", time=0)

    def step(self, action):
        hours, rate = (4, 2) if action == "slow" else (1, 3)
        self.now += hours
        return Turn(["slow", "quick"], hours * rate, default="slow", time=self.now)

    def reseed(self, seed):
        pass


class Guessing:
    """A coin is guessed at a random time, which is shown. `redraws` it in reseed, or leaks it."""

    def __init__(self, redraws):
        self.redraws = redraws

    def reset(self, seed):
        self.rng = Random(seed)
        now, self.coin = self.rng.random(), self.rng.randrange(2)
        return Turn([0, 1], 0, now, 0)

    def step(self, guess):
        return Turn([], (guess == self.coin) + self.rng.random() / 100)

    def reseed(self, seed):
        self.rng.seed(seed)
        self.coin = self.rng.randrange(2) if self.redraws else self.coin


class Aiming:
    """Twice, aim anywhere from 0 to 1. The target is at 0.7, and only 0 is listed."""

    def reset(self, seed):
        self.rng, self.left = Random(seed), 2
        return Turn([0.0], default=0.0)

    def step(self, aim):
        self.left -= 1
        return Turn([0.0] * bool(self.left), self.rng.gauss(-abs(aim - 0.7), 0.1), default=0.0)

    def reseed(self, seed):
        self.rng.seed(seed)

    def sample_action(self, rng):
        return rng.random()


class Listening:
    """Take a sure 0.3, or read a noisy gauge and then guess the sign behind it for 1 or -1."""

    def reset(self, seed):
        self.rng = Random(seed)
        return Turn(["sure", "listen"], default="sure")

    def step(self, action):
        if action == "listen":
            self.sign = self.rng.choice([-1, 1])
            reading = {"noise": self.rng.random(), "gauge": self.rng.gauss(self.sign, 0.5)}
            return Turn([-1, 1], observation=reading, default=1)
        return Turn([], 0.3 if action == "sure" else action * self.sign)

    def reseed(self, seed):
        self.rng.seed(seed)
