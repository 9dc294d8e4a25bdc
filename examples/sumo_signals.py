"""Advises the four traffic lights of a SUMO grid. It needs `pip install 'mcts-server[sumo]'`.

SUMO cannot be reseeded in mid-run. So its own chance is switched off, and arrivals are drawn here.
"""

import subprocess
from itertools import pairwise, product
from operator import ne
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import libsumo
from sumo import SUMO_HOME

from mcts_server import Advisor, Turn

PERIOD, AMBER = 10, 3  # seconds
LIGHTS = "A0", "A1", "B0", "B1"
GREENS = "GGgrrrGGgrrr", "rrrGGgrrrGGg"  # north-south, and east-west
AHEAD = (1, 7), (4, 10)  # the links that go straight on in each
ARRIVALS = {  # a second, on each route
    "left0 A0 B0 right0": 0.22,
    "right0 B0 A0 left0": 0.12,
    "left1 A1 B1 right1": 0.12,
    "right1 B1 A1 left1": 0.2,
    "bottom0 A0 A1 top0": 0.12,
    "top0 A1 A0 bottom0": 0.07,
    "bottom1 B0 B1 top1": 0.07,
    "top1 B1 B0 bottom1": 0.14,
}
GRID = "--grid --grid.number=2 --grid.length=120 --grid.attach-length=150 --no-turnarounds"
OPTIONS = "--no-warnings --default.speeddev=0 --time-to-teleport=-1 --save-state.precision=17"


class Signals:
    """An action is a green for each light, and overrules the script at up to two of them.

    The cost is the seconds that vehicles spend in the grid, or waiting to enter it.
    """

    horizon = 6

    def __init__(self, periods=30):
        self.periods, self.folder = periods, TemporaryDirectory()
        self.net, self.saved = (Path(self.folder.name, name) for name in ("net.xml", "state.xml"))
        words = [*GRID.split(), "--tls.set", ",".join(LIGHTS), "-o", self.net]
        subprocess.run([f"{SUMO_HOME}/bin/netgenerate", *words], check=True, capture_output=True)

    def reset(self, seed):
        libsumo.load(["-n", str(self.net), "--no-step-log", *OPTIONS.split()])
        libsumo.vehicletype.setImperfection("DEFAULT_VEHTYPE", 0)
        for number, route in enumerate(ARRIVALS):
            libsumo.route.add(str(number), [a + b for a, b in pairwise(route.split())])
        self.rng, self.period, self.greens = Random(seed), 0, (0,) * len(LIGHTS)
        return self.turn(0)

    def step(self, greens):
        cost = 0
        for second in range(PERIOD):
            for light, old, new in zip(LIGHTS, self.greens, greens, strict=True):
                amber = old != new and second < AMBER
                colours = GREENS[old].replace("GGg", "yyy") if amber else GREENS[new]
                libsumo.trafficlight.setRedYellowGreenState(light, colours)
            for number, rate in enumerate(ARRIVALS.values()):
                if self.rng.random() < rate:  # one draw each, so rivals meet the same arrivals
                    name = f"{self.period}.{second}.{number}"
                    libsumo.vehicle.add(name, str(number), departSpeed="max")
            libsumo.simulationStep()
            cost += libsumo.vehicle.getIDCount() + len(libsumo.simulation.getPendingVehicles())
        self.period, self.greens = self.period + 1, tuple(greens)
        return self.turn(-cost)

    def turn(self, reward):
        script = tuple(map(max_pressure, LIGHTS, self.greens))
        every = product((0, 1), repeat=len(LIGHTS))
        near = [greens for greens in every if sum(map(ne, greens, script)) <= 2]
        return Turn(near if self.period < self.periods else [], reward, default=script)

    def reseed(self, seed):
        self.rng.seed(seed)

    def snapshot(self):
        libsumo.simulation.saveState(str(self.saved))
        return self.saved.read_bytes(), self.rng.getstate(), self.period, self.greens

    def restore(self, snapshot):
        self.reset(0)  # a state that is loaded over a used network does not repeat
        state, generator, self.period, self.greens = snapshot
        self.saved.write_bytes(state)
        libsumo.simulation.loadState(str(self.saved))
        self.rng.setstate(generator)

    def close(self):
        self.folder.cleanup()


def max_pressure(light, green):
    """The green with the most vehicles before the light, less those that wait beyond it."""
    lanes, links = libsumo.lane, libsumo.trafficlight.getControlledLinks(light)

    def pressure(link):
        before, beyond, _ = links[link][0]
        return lanes.getLastStepVehicleNumber(before) - lanes.getLastStepHaltingNumber(beyond)

    return max((green, 1 - green), key=lambda each: sum(map(pressure, AHEAD[each])))


def main(seed=1):
    live = Signals()
    turn, total = live.reset(seed), 0
    with Advisor(Signals, seed=seed) as advisor:
        while turn.actions:
            turn = live.step(advisor.choose(turn))
            total -= turn.reward
    print(f"Vehicles spent {total:,} s in the grid.")


if __name__ == "__main__":
    main()
