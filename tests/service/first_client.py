"""A client that knows only the first release's protocol page, and none of the later fields."""

import json
from itertools import count

from mcts_server.v1.search_pb2 import SearchRequest, Trajectory


class FirstClient:
    """Lends a simulator with `reset`, `step`, `reseed` and a `horizon`."""

    def __init__(self, simulator):
        self.simulator = simulator

    def answer(self, response):
        if response.HasField("jobs"):
            return SearchRequest(trajectories={"trajectories": map(self.do, response.jobs.jobs)})
        self.seed, self.history = response.open.seed, list(map(json.loads, response.open.history))
        turns = [
            {
                "actions": map(json.dumps, turn.actions),
                "reward": turn.reward,
                "scripted": json.dumps(turn.default),
            }
            for turn in self.reach()
        ]
        horizon = self.simulator.horizon
        return SearchRequest(opening={"turns": turns, "reseeds": True, "horizon": horizon})

    def reach(self):
        return [self.simulator.reset(self.seed), *map(self.simulator.step, self.history)]

    def do(self, job):
        simulator, turn, done = self.simulator, self.reach()[-1], Trajectory(tried=1)
        if job.mode == 1:
            simulator.reseed(job.seed)
        entries = [job.plan[at : at + 6] for at in range(0, len(job.plan), 6)]
        candidates = entries[:1]
        for done.steps in count():
            number = len(turn.actions) if done.steps < simulator.horizon else 0
            done.turns.extend([len(turn.actions) + 1, 1, number, turn.default if number else -1])
            fitting = [e for e in candidates if not done.steps or e[0] == len(turn.actions) + 1]
            if not (fitting and number):
                break
            _, _, action, _, first, children = fitting[0]
            done.turns.append(action)
            turn, candidates = simulator.step(action), entries[first : first + children]
            done.rewards.append(turn.reward)
        done.turns.append(-1)
        done.actions.extend(map(json.dumps, turn.actions))
        while turn.actions and done.steps < simulator.horizon:
            turn = simulator.step(turn.default)
            done.tail, done.steps = done.tail + turn.reward, done.steps + 1
        return done
