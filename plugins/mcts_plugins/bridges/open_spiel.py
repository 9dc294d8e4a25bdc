"""An OpenSpiel game as a simulator."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from random import Random
from typing import Any

from mcts_plugins.bridges.in_turns import InTurns
from mcts_server import Error, whole_number


@dataclass(frozen=True)
class _Knowledge:
    """A player's information state. It compares and copies as its text alone.

    OpenSpiel resamples from a state, not from the text, so one rides along unseen.
    """

    text: str
    player: int = field(compare=False, repr=False)
    state: Any = field(compare=False, repr=False)

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, (self.text,)

    def __deepcopy__(self, _memo: object) -> "_Knowledge":
        return self

    def __str__(self) -> str:
        return self.text


class OpenSpiel:
    """A `pyspiel.State`, or the start of a game or of a game's name. Actions are its own numbers.

    Chance nodes are drawn from the search's generator. In a game of imperfect information, each
    iteration deals again whatever the player to move has not seen. Where all move at once, the
    decision is `player`'s.
    """

    def __init__(self, state: Any, player: int = 0) -> None:
        try:
            import pyspiel
        except ImportError:
            raise Error("this needs OpenSpiel: pip install open-spiel") from None
        try:
            state = pyspiel.load_game(state) if isinstance(state, str) else state
        except pyspiel.SpielError as error:
            raise Error(str(error).partition(" Available games")[0]) from None
        self._root = state.new_initial_state() if isinstance(state, pyspiel.Game) else state.clone()
        game = self._root.get_game()
        kind, kinds = game.get_type(), pyspiel.GameType
        if kind.dynamics == kinds.Dynamics.MEAN_FIELD:
            raise Error(f"{game} is a mean-field game, so it cannot be searched")
        player = whole_number("player", player, 0, game.num_players() - 1)
        if kind.dynamics == kinds.Dynamics.SIMULTANEOUS:
            self._root = InTurns(self._root, player)
        if kind.chance_mode == kinds.ChanceMode.SAMPLED_STOCHASTIC:
            raise Error(f"{game} draws from a generator of its own, which a search cannot replace")
        self._no_rewards = (0.0,) * game.num_players()
        self._pays_at_the_end = kind.reward_model == kinds.RewardModel.TERMINAL
        self.return_range = game.min_utility(), game.max_utility()
        if self._pays_at_the_end:
            self.max_return = game.max_utility()
        self._hidden = kind.information == kinds.Information.IMPERFECT_INFORMATION
        self._recalls = kind.provides_information_state_string
        if self._hidden or isinstance(self._root, InTurns):
            self.resample = self._resample
        if self._hidden:
            if self._root.is_chance_node() and self._root.history():
                raise Error("it is nobody's turn: apply the chance outcomes before searching")
            if not (dealt := _settled(self._root.clone(), Random(0))).is_terminal():
                self._resample(self.observe(dealt, dealt.current_player()), Random(0))

    def initial_state(self, rng: Random) -> Any:
        if self._hidden and (player := self._root.current_player()) >= 0:
            return self._resample(self.observe(self._root, player), rng)
        return _settled(self._root.clone(), rng)

    def actions(self, state: Any) -> list[int]:
        return state.legal_actions()

    def player(self, state: Any) -> int:
        return state.current_player()

    def step(self, state: Any, action: int, rng: Random) -> tuple[Any, tuple[float, ...]]:
        after = _settled(state.child(action), rng)
        if self._pays_at_the_end:
            return after, tuple(after.returns()) if after.is_terminal() else self._no_rewards
        pairs = zip(after.returns(), state.returns(), strict=True)
        return after, tuple([now - before for now, before in pairs])

    def observe(self, state: Any, player: int) -> Hashable:
        if not self._hidden:
            text = state.history_str()
            return _Knowledge(text, player, state) if isinstance(state, InTurns) else text
        describe = state.information_state_string if self._recalls else state.observation_string
        return _Knowledge(describe(player), player, state)

    def _resample(self, known: Any, rng: Random) -> Any:
        """Whoever decides chooses first, since he has seen no other's choice."""
        if isinstance(known.state, InTurns):
            return InTurns(self._dealt_again(known.state.state, known.player, rng), known.player)
        return self._dealt_again(known.state, known.player, rng)

    def _dealt_again(self, state: Any, player: int, rng: Random) -> Any:
        try:
            return state.resample_from_infostate(player, rng.random) if self._hidden else state
        except RuntimeError as error:
            raise Error(
                f"{self._root.get_game()} has hidden information that OpenSpiel cannot resample "
                f"({str(error).strip()}), so a search would see it. Choose a game that implements "
                "resample_from_infostate"
            ) from None


def open_spiel_simulator(game: str = "kuhn_poker") -> OpenSpiel:
    """The start of a game, named as for `pyspiel.load_game`."""
    return OpenSpiel(game)


def _settled(state: Any, rng: Random) -> Any:
    """`state`, after all the chance moves that are due."""
    while state.is_chance_node():
        outcomes, chances = zip(*state.chance_outcomes(), strict=True)
        state.apply_action(rng.choices(outcomes, chances)[0])
    return state
