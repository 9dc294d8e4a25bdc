from mcts_server import hookimpl


class Wager:
    def __init__(self, edge: float = 0.0, size: float = 0.0):
        self.edge, self.size = edge, size
        self.policies = {"safe": lambda state, rng: "safe", "bold": lambda state, rng: "bold"}

    def initial_state(self, rng):
        return "open"

    def actions(self, state):
        return ("safe", "bold") if state == "open" else ()

    def step(self, state, action, rng):
        return "closed", rng.gauss(self.size + self.edge * (action == "bold"), 1)


@hookimpl
def mcts_simulators():
    return {"wager": Wager}
