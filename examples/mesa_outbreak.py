"""Advises Mesa's own model of a virus on a network, in which one node a day can be immunised."""

import random

from mesa.examples.basic.virus_on_network.agents import State
from mesa.examples.basic.virus_on_network.model import VirusOnNetwork

from mcts_server import Advisor, Turn

DAYS, CANDIDATES = 10, 4
SETTINGS = {"num_nodes": 40, "initial_outbreak_size": 2}


class Outbreak:
    """The script immunises the most exposed node. The cost is the days that nodes are infected."""

    def reset(self, seed):
        random.seed(seed)  # this model draws its network from the global generator
        self.model = VirusOnNetwork(seed=seed, **SETTINGS)
        self.nodes = list(self.model.agents)
        return self.turn(0)

    def step(self, node):
        self.nodes[node].state = State.RESISTANT
        self.model.step()
        return self.turn(-sum(agent.state is State.INFECTED for agent in self.nodes))

    def turn(self, reward):
        healthy = [n for n, agent in enumerate(self.nodes) if agent.state is State.SUSCEPTIBLE]
        ranked = sorted(healthy, key=self.exposure, reverse=True)[:CANDIDATES] or [0]
        seen = [agent.state.value for agent in self.nodes]
        going = self.model.steps < DAYS and State.INFECTED.value in seen
        return Turn(ranked if going else [], reward, seen, default=ranked[0])

    def exposure(self, node):
        return sum(a.state is State.INFECTED for a in self.nodes[node].cell.neighborhood.agents)

    def reseed(self, seed):
        self.model.random.seed(seed)  # in place, since the agents and the grid share it

    def snapshot(self):
        return [a.state for a in self.nodes], self.model.steps, self.model.random.getstate()

    def restore(self, snapshot):
        states, self.model.steps, generator = snapshot
        self.model.random.setstate(generator)
        for agent, state in zip(self.nodes, states, strict=True):
            agent.state = state


def main(seed=1):
    live = Outbreak()
    turn, total = live.reset(seed), 0
    with Advisor(Outbreak, seed=seed) as advisor:
        while turn.actions:
            turn = live.step(advisor.choose(turn))
            total -= turn.reward
    print("Immunised nodes", *advisor.history, f"for {total} days of infection.")


if __name__ == "__main__":
    main()
