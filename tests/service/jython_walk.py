"""A simulator that both Jython and Python can run. Under Jython this runs the behaviours too."""

import sys


class Walk:
    def run(self, seed, decider):
        self.reseed(seed)
        place, reward = 0, 0.0
        for time in range(5):
            script = ["go", 1] if time % 2 else None
            actions = ["stay", ["go", 1], 2]
            action = decider.choose(self.turn(actions, reward, {"place": place}, script))
            self.dice = self.dice * 16807 % 2147483647
            place += [0, 1, self.dice % 5 - 2][
                1 if action not in ("stay", 2) else actions.index(action)
            ]
            reward = float(-abs(place - 3))
        return reward

    def reseed(self, seed):
        self.dice = seed % 2147483646 + 1


if __name__ == "__main__":
    import runpy

    from mcts.client import Client, Copies, Replay, Reseedable, Turn
    from mcts.v1 import Options

    class Lent(Walk, Reseedable):
        turn = Turn

        def discount(self):
            return 0.5

    client = Client(sys.argv[2])
    options = Options.newBuilder().setIterations(300).setSeed(3).build()
    decision = client.search(Replay(Copies.of(Lent()), 7, [["go", 1]]), options)
    print([[int(option.index), int(option.visits), option.mean] for option in decision.optionsList])
    client.close()
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
