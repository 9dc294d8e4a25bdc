"""A trial is a simulator and a policy. Its numbered episodes can be played anywhere."""

from dataclasses import dataclass
from typing import Any

from mcts_server.analysis.episodes.players import Players
from mcts_server.analysis.episodes.specs import SimulatorSpec
from mcts_server.analysis.rule.tree import Rule
from mcts_server.errors import SimulatorError
from mcts_server.options import Options, Watch
from mcts_server.samples import Sample
from mcts_server.simulators.attributes import require_in_range
from mcts_server.statistics import seeds

_EPISODES = 0  # the purpose of their seeds


@dataclass(frozen=True, eq=False)
class Trial:
    """`options.seed` fixes every episode. Trials with one seed have common random numbers."""

    simulator: Any  # or a `SimulatorSpec` for one
    policy: str
    options: Options
    opponent: str | None = None
    logged: int = 0  # the first so many episodes list their kills
    refuses_leaks: bool = True  # before its first episode, if a search plays
    rule: Rule | None = None  # which is then the policy `DEFAULT`

    def players(self) -> Players:
        """Build the simulator, and check the names of the policies."""
        simulator = self.simulator
        simulator = simulator.build() if isinstance(simulator, SimulatorSpec) else simulator
        return Players(simulator, self.policy, self.opponent, self.options, self.rule)

    def seed(self, number: int) -> int:
        """The seed of one episode."""
        return int(seeds(self.options.seed or 0, _EPISODES, number, number + 1)[0])

    def play(self, players: Players, start: int, stop: int, watch: Watch | None = None) -> Sample:
        """The episodes from one number up to another."""
        if start < self.logged < stop:
            spans = (start, self.logged), (self.logged, stop)
            return Sample.join([self.play(players, *span, watch) for span in spans])
        searched = not all(players.scripts)
        if not start and searched and self.refuses_leaks and (leak := players.environment.leak()):
            raise SimulatorError(f"a search of this simulator would know its future: {leak}")
        numbers = seeds(self.options.seed or 0, _EPISODES, start, stop)
        runs = players.play(numbers, kills=start < self.logged, watch=watch)
        if stated := players.environment.traits.return_range:
            for extreme in runs.returns.min(), runs.returns.max():
                require_in_range(extreme, stated)
        return runs
