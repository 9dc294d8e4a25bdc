"""What a simulator can do, asked once."""

from dataclasses import dataclass
from math import inf
from typing import Any

from mcts_server.simulators.attributes import lookahead, range_of


@dataclass(frozen=True)
class Traits:
    """The optional members that a simulator has. `docs/simulators.md` says what each means."""

    players: int = 1
    discount: float = 1.0
    horizon: int = 0  # the most decisions to look ahead, or 0 for no limit
    max_return: float = inf  # no player can earn more, from any state
    return_range: tuple[float, float] | None = None  # of player 0
    hidden: bool = False  # players see observations, not the state
    markov: bool = True  # an observation holds all that matters of the past
    resamples: bool = False  # a world can be drawn from an observation
    likelihood: bool = False  # it can say how well a state explains an observation
    scripted: bool = False  # there is a default policy to improve on
    joint: bool = False  # an action is a tuple of parts
    samples_actions: bool = False  # it draws more actions than it lists
    valued: bool = False  # an estimate replaces the rollout
    priors: bool = False
    features: bool = False
    measures: bool = False
    compiled: bool = False
    lent: bool = False  # it can only be restarted, and its horizon never ends an episode
    batch: bool = False  # it is lent, and only the first decision of a run can be chosen

    @property
    def return_width(self) -> float:
        """How far apart two returns may be, or 0 if no range is stated."""
        return self.return_range[1] - self.return_range[0] if self.return_range else 0.0

    def unmet_loss(self, worst: float, player: int) -> float:
        """How far a player's return may lie below the worst that has been met."""
        return max(worst - self.return_range[0], 0.0) if self.return_range and not player else 0.0


def traits_of(simulator: Any, players: int, compiled: bool = False) -> Traits:
    """The traits of a simulator whose states can be kept."""

    def has(member: str) -> bool:
        return getattr(simulator, member, None) is not None

    discount, horizon = lookahead(simulator)
    hidden = has("observe")
    return Traits(
        players=players,
        discount=discount,
        horizon=horizon,
        max_return=float(getattr(simulator, "max_return", inf)),
        return_range=range_of(getattr(simulator, "return_range", None)),
        hidden=hidden,
        markov=not hidden or bool(getattr(simulator, "markov", False)),
        resamples=has("resample"),
        likelihood=has("likelihood"),
        scripted=has("default_action"),
        joint=has("pending"),
        samples_actions=has("sample_action"),
        valued=has("value"),
        priors=has("prior"),
        features=has("features"),
        measures=callable(getattr(simulator, "measures", None)),
        compiled=compiled,
    )
