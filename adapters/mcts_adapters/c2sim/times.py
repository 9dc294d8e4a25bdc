"""C2SIM's durations and instants, as seconds."""

import math
import re
from datetime import UTC, datetime

from lxml.etree import _Element as Element

from mcts_server import InputError

DAY = 86_400
_DURATION = re.compile(
    "P(?:{0}Y)?(?:{0}M)?(?:{0}D)?(?:T(?:{0}H)?(?:{0}M)?(?:{0}S)?)?".format(r"(\d+(?:\.\d+)?)")
)
_SECONDS = 365 * DAY, 30 * DAY, DAY, 3600, 60, 1


def iso_duration(time: float | None) -> str | None:
    """A time, if the schema can say it: in whole seconds, and under 100 days."""
    if time is None:
        return None
    minutes, seconds = divmod(math.ceil(time), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    return f"P00Y00M{days:02}DT{hours:02}H{minutes:02}M{seconds:02}S" if days < 100 else None


def duration_in(part: Element | None) -> float:
    """The seconds of the `IsoTimeDuration` in an element; 0 if it has none."""
    text = "" if part is None else part.findtext(".//{*}IsoTimeDuration", "").strip()
    if not (found := _DURATION.fullmatch(text or "P")):
        raise InputError(f"{text[:60]!r} is not a duration, such as P00Y00M00DT01H30M00S")
    return sum(float(n or 0) * unit for n, unit in zip(found.groups(), _SECONDS, strict=True))


def date_of(text: str) -> float | None:
    """The seconds since 1970; None for no text, or the zeros that C2SIM systems write for none."""
    if not (text := text.strip()).strip("0-:.TZ"):
        return None
    try:
        date = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"{text[:60]!r} is not a time, such as 2025-01-15T09:30:00Z") from None
    return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
