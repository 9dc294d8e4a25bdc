"""Who shares a picture, and who decides for whom."""

from collections.abc import Collection
from itertools import accumulate, groupby

import numpy as np

from mcts_server import limits
from mcts_server.engagement.battle.tables import Commander, Kind, Picture, Side
from mcts_server.engagement.roster import Roster, group_of
from mcts_server.errors import LimitError
from mcts_server.native import StructArray
from mcts_server.scenario.types import Scenario


class Nets:
    """The pictures and commanders of a battle, numbered as `battle.tables` has them."""

    def __init__(self, scenario: Scenario, roster: Roster) -> None:
        self._roster, self._sides = roster, [scenario.side(name) for name in roster.sides]
        self.owners = [(side, name) for side, name in enumerate(roster.sides)]  # [picture]
        self.commanders = [(side, side) for side in range(len(roster.sides))]  # side and picture
        self.common = list(range(len(roster.sides)))  # [side] the picture of its reports
        self.picture_of = np.repeat(self.common, np.diff(roster.first))  # [entity]
        self.commander_of = self.picture_of.copy()
        for number, side in enumerate(self._sides):
            if not side.shares_at_once:
                self.common[number] = self._new_picture(number, f"{side.name}'s commander")
            if side.control == "central":
                self.commanders[number] = number, self.common[number]
            if side.control == "delegated" or not side.shares_at_once:
                self._divide(number)
        if len(self.owners) > len(self._sides) and self._pairs > limits.ENGAGED_CONTACTS:
            raise LimitError(
                f"where reports are late or lost, each group has its own picture, and pictures × "
                f"entities come to {self._pairs:,}. The limit is {limits.ENGAGED_CONTACTS:,}: put "
                "the entities in fewer groups"
            )

    @property
    def _pairs(self) -> int:
        return len(self.owners) * len(self._roster.entities)

    def _new_picture(self, side: int, name: str) -> int:
        self.owners.append((side, name))
        return len(self.owners) - 1

    def _divide(self, number: int) -> None:
        """Give each group of a side its own picture, or its own leader, or both."""
        side = self._sides[number]
        for key, group in groupby(sorted(self._roster.side(number), key=group_of), group_of):
            entities = list(group)
            members, picture = [self._roster.numbers[e.id] for e in entities], number
            if not side.shares_at_once:
                picture = self._new_picture(number, key[0] or entities[0].name)
                self.picture_of[members] = picture
            if side.control == "delegated":
                self.commander_of[members] = len(self.commanders)
                self.commanders.append((number, picture))

    def is_delegated(self, side: int) -> bool:
        """Whether a side's groups decide for themselves."""
        return self._sides[side].control == "delegated"

    @property
    def deciding(self) -> list[int]:
        """The pictures on which side 0's decisions are made."""
        own = self.commander_of[: self._roster.first[1]].tolist()
        return sorted({self.commanders[commander][1] for commander in own})

    def side_rows(self) -> StructArray[Side]:
        """`f.sides`."""
        nets = list(accumulate(not side.shares_at_once for side in self._sides))
        rows = []
        for number, side in enumerate(self._sides):
            order_delay = 0.0 if self.is_delegated(number) else side.order_delay
            row = Side(
                picture=self.common[number],
                net=-1 if side.shares_at_once else nets[number] - 1,
                report_delay=side.report_delay,
                report_loss=side.report_loss,
                order_delay=order_delay,
                posts=order_delay > 0 or self.is_delegated(number),
                review_period=side.review_period,
            )
            rows.append(row)
        return Side.array(rows)

    def commander_rows(self) -> StructArray[Commander]:
        """`f.commanders`."""
        return Commander.array(Commander(side=s, picture=p) for s, p in self.commanders)

    def picture_rows(
        self, kinds: StructArray[Kind], planned: Collection[int]
    ) -> tuple[StructArray[Picture], np.ndarray, StructArray[Kind]]:
        """`f.pictures`, `f.members` and `f.sensors`. `planned` are the entities that have steps."""
        members = np.argsort(self.picture_of, kind="stable")
        first = np.searchsorted(self.picture_of[members], range(len(self.owners) + 1)).tolist()
        deciding, following = self.deciding, self._following()
        rows, sensors = [], list[StructArray[Kind]]()
        count, watched = 0, set(self.picture_of[list(planned)].tolist())
        for picture, (side, _) in enumerate(self.owners):
            whole = kinds[self._roster.first_kind[side] : self._roster.first_kind[side + 1]]
            own = members[first[picture] : first[picture + 1]]
            sensors.append(whole if picture == side else _parts(whole, own))
            row = Picture(
                side=side,
                next=following[picture],
                first_member=first[picture],
                last_member=first[picture + 1],
                first_sensor=count,
                last_sensor=(count := count + len(sensors[-1])),
                measured=picture in deciding,
                planned=picture in watched,
            )
            rows.append(row)
        return Picture.array(rows), members, np.concatenate(sensors)  # type: ignore[return-value]

    def _following(self) -> list[int]:
        following, latest = [-1] * len(self.owners), dict[int, int]()
        for picture, (side, _) in enumerate(self.owners):
            if side in latest:
                following[latest[side]] = picture
            latest[side] = picture
        return following


def _parts(kinds: StructArray[Kind], members: np.ndarray) -> StructArray[Kind]:
    """The kinds that have sensors, cut down to those of them who are among these, in order."""
    first, last = (np.searchsorted(members, kinds[end]) for end in ("first", "last"))
    kept = (first < last) & (kinds["sensor_range"] > 0)
    parts = kinds[kept]
    parts["first"], parts["last"] = members[first[kept]], members[last[kept] - 1] + 1
    return parts
