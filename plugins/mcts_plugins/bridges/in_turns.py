"""A state of an OpenSpiel game of simultaneous moves, in which the players choose one by one."""

from dataclasses import dataclass
from typing import Any

_NO_ACTION = -1  # OpenSpiel's, for a player who has nothing to choose


@dataclass(frozen=True)
class InTurns:
    """Nobody sees a choice until all have chosen. It has the methods of a `pyspiel.State`."""

    state: Any
    first: int  # the player who chooses first
    chosen: tuple[tuple[int, int], ...] = ()  # players and their actions

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # as when it is copied
            raise AttributeError(name)
        return getattr(self.state, name)

    def _waiting(self) -> list[int]:
        players = self.state.num_players()
        order = [(self.first + offset) % players for offset in range(players)]
        return [player for player in order if self.state.legal_actions(player)][len(self.chosen) :]

    def current_player(self) -> int:
        simultaneous = self.state.is_simultaneous_node()
        return self._waiting()[0] if simultaneous else self.state.current_player()

    def legal_actions(self) -> list[int]:
        return [] if self.state.is_terminal() else self.state.legal_actions(self.current_player())

    def child(self, action: int) -> "InTurns":
        if not self.state.is_simultaneous_node():
            return InTurns(self.state.child(action), self.first)
        mover, *others = self._waiting()
        chosen = (*self.chosen, (mover, action))
        if others:
            return InTurns(self.state, self.first, chosen)
        after, actions = self.state.clone(), dict(chosen)
        after.apply_actions([actions.get(p, _NO_ACTION) for p in range(after.num_players())])
        return InTurns(after, self.first)

    def clone(self) -> "InTurns":
        return InTurns(self.state.clone(), self.first, self.chosen)
