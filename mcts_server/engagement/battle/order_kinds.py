"""The kinds of order, one row each. `docs/engagement.md` says what each has an entity do."""

from mcts_server.native import StructRow


class OrderKind(StructRow):
    """How an entity behaves under one kind of order."""

    follows_route: bool = False  # when it has nobody to steer by
    goes_to_point: bool = False
    by_worth: bool = False  # it fires on the best target, and not on the nearest
    steers: bool = False  # by where the enemy is
    keeps_off: bool = False  # from those whom it outranges or cannot harm
    answers: bool = False  # those who have opened fire
    flees: bool = False
    needs_speed: bool = False
    needs_weapon: bool = False


_FIGHTING = dict.fromkeys(
    ["follows_route", "by_worth", "steers", "needs_speed", "needs_weapon"], True
)
_ROWS = {
    "route": OrderKind(follows_route=True),
    "hold": OrderKind(),
    "attack": OrderKind(steers=True, needs_weapon=True),
    "fire_only": OrderKind(follows_route=True, by_worth=True, needs_weapon=True),
    "move": OrderKind(goes_to_point=True, by_worth=True, needs_speed=True),
    "assault": OrderKind(**_FIGHTING),
    "react": OrderKind(**_FIGHTING, answers=True),
    "stand_off": OrderKind(**_FIGHTING, keeps_off=True),
    "withdraw": OrderKind(by_worth=True, steers=True, flees=True, needs_speed=True),
}
NAMES = tuple(_ROWS)
ORDER_KINDS = OrderKind.array(_ROWS.values())
ROUTE, HOLD, ATTACK, FIRE_ONLY, MOVE, REACT, WITHDRAW = map(
    NAMES.index, ["route", "hold", "attack", "fire_only", "move", "react", "withdraw"]
)
