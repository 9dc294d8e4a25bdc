"""All that a commander may tell a part of his side, other than to attack one enemy: a row each."""

import math

from mcts_server.engagement.battle.order_kinds import NAMES
from mcts_server.engagement.order_book import NAMED_TYPES
from mcts_server.native import StructRow


class Option(StructRow):
    """The order that a directive gives each entity."""

    kind: int  # a row of `ORDER_KINDS`
    silent: bool = False
    opens: float = math.inf  # the share of its longest range at which it opens fire
    waits: float = math.inf  # the share of the time left for which it holds
    passes_on: bool = False  # once it is carried out, the rollout policy gives another


def _row(words: str, kind: str, **more: float) -> tuple[str, Option]:
    return words, Option(kind=NAMES.index(kind), **more)  # type: ignore[arg-type]


_ROWS: dict[tuple[str, str | None], tuple[str, Option]] = {
    ("carry_on", None): _row("carry on", "route"),
    ("route", None): _row("keep to the route", "route"),
    ("hold", None): _row("hold", "hold"),
    ("hold_fire", None): _row("hold fire", "route", silent=True),
    ("fire_only", None): _row("fire on the best targets", "fire_only"),
    ("assault", None): _row("assault", "assault"),
    ("react", None): _row("react to the enemy", "react"),
    ("stand_off", None): _row("stand off", "stand_off"),
    ("withdraw", None): _row("withdraw", "withdraw"),
    ("move", "objective"): _row("move to the objective", "move"),
    ("move", "cover"): _row("move into cover", "move"),
    ("move", "overwatch"): _row("move to ground that overlooks the enemy", "move"),
    ("move", "left"): _row("go round to the left", "move", passes_on=True),
    ("move", "right"): _row("go round to the right", "move", passes_on=True),
    ("move", "friends"): _row("join the friends nearest the enemy", "move", passes_on=True),
    ("move", "look"): _row("look into the suspected area from its edge", "move", passes_on=True),
    ("move", "search"): _row("move into the suspected area", "move", passes_on=True),
    ("move", "block"): _row("block the enemy's expected route", "move"),
    ("move", "ambush"): _row("ambush the enemy's expected route", "move", opens=1 / 2),
    ("move", "aside"): _row("get out of the way of the enemy's expected route", "move"),
    ("move", "block other"): _row("block the enemy's second likeliest course", "move"),
    ("move", "tell"): _row("move to where it can tell the enemy's courses apart", "move"),
    ("hold", "course"): _row("wait to block the enemy's course once it is known", "hold"),
    ("fire_only", "at 1/2 range"): _row("open fire at half range", "fire_only", opens=1 / 2),
    ("fire_only", "at 1/4 range"): _row("open fire at a quarter range", "fire_only", opens=1 / 4),
    ("fire_only", "at 1/8 range"): _row("open fire at an eighth range", "fire_only", opens=1 / 8),
    ("hold", "briefly"): _row("wait for a tenth of the time left", "hold", waits=1 / 10),
    ("hold", "a while"): _row("wait for a third of the time left", "hold", waits=1 / 3),
    ("attack", None): _row("attack the best targets", "attack", passes_on=True),
    ("attack", "in range"): _row("attack the best targets in range", "attack", passes_on=True),
    ("proposed", None): _row("follow the given orders", "route"),
}
KEYS = tuple(_ROWS)
"""The `kind` and `aim` of each option's directive."""
WORDS = {key: words for key, (words, _) in _ROWS.items()}

CARRY_ON, ROUTE, HOLD, HOLD_FIRE, FIRE_ON_BEST, ASSAULT, REACT, STAND_OFF, WITHDRAW = range(9)
OBJECTIVE, COVER, OVERWATCH, LEFT, RIGHT, FRIENDS, LOOK, SEARCH, BLOCK, AMBUSH, ASIDE = range(9, 20)
BLOCK_OTHER, TELL, AWAIT = range(20, 23)
OPENINGS, WAITS = range(23, 26), range(26, 28)
ATTACK_BEST, ATTACK_IN_RANGE, PROPOSED = range(28, len(KEYS))
FIRE_ONLY = len(KEYS)  # the first of the options that name a type
ATTACKS = FIRE_ONLY + NAMED_TYPES  # the first of those that name an enemy

PACES = tuple(2 ** (-step / 2) for step in range(14))
"""The shares of its speed at which a part may be told to move."""
SEARCHED_PACES = 2, 4, 6  # the places of the slower ones that a search is offered

OPTIONS = Option.array(
    [
        *(row for _, row in _ROWS.values()),
        *[_ROWS["fire_only", None][1]] * NAMED_TYPES,
        _ROWS["attack", None][1],  # which stands for all from ATTACKS on
    ]
)
