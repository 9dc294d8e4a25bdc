"""A model that is a program too: `python shop.py [KEY=VALUE...]`. It imports nothing of ours."""

import json
import os
import subprocess
import sys
import time
from random import Random


class Shop:
    """On each of 4 days, stock 0 to 2 of each of some goods. The script stocks none."""

    def __init__(self, price=3, goods=1, deaf=False):
        self.price, self.goods, self.deaf = float(price), int(goods), deaf

    def reset(self, seed):
        self.rng, self.day, self.stocks = Random(seed), 0, []
        return self.turn(0.0, 0)

    def step(self, stock):
        assert stock in (0, 1, 2)
        self.stocks.append(stock)
        if len(self.stocks) < self.goods:
            return self.turn(0.0, 0)
        demand = self.rng.choice([1, 1, 1, 2])
        reward = sum(self.price * min(stock, demand) - stock for stock in self.stocks)
        self.day, self.stocks = self.day + 1, []
        return self.turn(reward, demand)

    def reseed(self, seed):
        if not self.deaf:
            self.rng.seed(seed)

    def turn(self, reward, demand):
        actions = [0, 1, 2] if self.day < 4 else []
        turn = {"actions": actions, "reward": reward, "observation": demand, "default": 0}
        return turn | {"pending": bool(self.stocks), "measures": {"price": self.price}}


def misbehave(fault):
    print("about to fail", file=sys.stderr, flush=True)
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(99)", *sys.argv])
    if fault == "crash":
        os._exit(3)
    if fault == "hang":
        time.sleep(99)
    while fault.startswith("flood"):
        os.write(1 if fault == "flood" else 2, b"x" * 2**16)
    print(fault, flush=True)


def main(fault=None, log=None, job=None, turns=None, **parameters):
    shop, output = Shop(**parameters), open(turns, "w") if turns else sys.stdout  # noqa: SIM115
    if log:
        with open(log, "a") as file:
            print(os.getcwd(), file=file)

    def write(turn):
        print(json.dumps(turn), file=output, flush=True)
        return turn

    def step(action):
        if fault and action == 2:
            misbehave(fault)
        return write(shop.step(action))

    for request in map(json.loads, open(job) if job else sys.stdin):  # noqa: SIM115
        if "actions" in request:
            turn, taken = write(shop.reset(request["seed"])), 0
            while turn["actions"]:
                if request["reseed"] is not None and taken == request["reseed_at"]:
                    shop.reseed(request["reseed"])
                turn, taken = step((request["actions"][taken:] or [0])[0]), taken + 1
        elif "reset" in request:
            write(shop.reset(request["reset"]))
        elif "step" in request:
            step(request["step"])
        else:
            shop.reseed(request["reseed"])


if __name__ == "__main__":
    main(**dict(word.split("=", 1) for word in sys.argv[1:]))
