"""Names whatever a C2SIM order holds that reading it does not carry out."""

import re
from collections.abc import Collection, Iterator

from lxml.etree import _Element as Element

from mcts_adapters.c2sim.initialization import texts
from mcts_server.scenario import local_name

_READ = {"Name", "UUID", "TaskActionCode", "TaskNameCode", "RuleOfEngagement"}
_READ |= {"Location", "RouteLocation", "Route"}
_ENVELOPE = {"FromSender", "ToReceiver", "IssuedTime", "OrderID", "RequestingEntity", "Task"}
_PLAIN_EFFECTS = {"TaskSuccess", "DSTRYK", "KILL", "NKN", "NOS"}


def beside_tasks(body: Element) -> set[str]:
    """The parts of an `OrderBody` that no task uses, and any further body."""
    used = {handle.casefold() for handle in texts(body, "MapGraphicID")}
    names = {
        local_name(part)
        for part in body
        if local_name(part) not in _ENVELOPE
        and used.isdisjoint(handle.casefold() for handle in texts(part, "UUID"))
    }
    others = body.getroottree().iter("{*}OrderBody", "{*}PlanBody")
    return names | {f"another {local_name(o)}" for o in others if o is not body}


def unmodelled(task: Element, affected: Collection[str], duration: str | None) -> Iterator[str]:
    """The parts of a task that have no effect.

    `affected` has the casefolded handles that do, and `duration` is that of its order.
    """
    located = task.find("{*}Location") is not None
    for part in task:
        name, words = local_name(part), {text.strip() for text in part.itertext()} - {""}
        match name:
            case "AffectedEntity" | "PerformingEntity":
                modelled = all(handle.casefold() in affected for handle in words)
            case "DesiredEffectCode":
                modelled = words <= _PLAIN_EFFECTS
            case "Duration":
                modelled = words == {duration}
            case "MapGraphicID":
                modelled = not located
            case "StartTime":
                modelled = not _has_time(part) and "IntervalStartTime" not in words
            case "ActionTemporalRelationship":  # only "starts at the end of" is a leg of a route
                modelled = not _has_time(part) and "STREND" in words
            case _:
                modelled = name in _READ
        if words and not modelled:
            yield name


def _has_time(part: Element) -> bool:
    """Whether it gives a time or a delay that is not zero."""
    return any(re.search("[1-9]", e.text or "") for e in part.iter() if "Iso" in e.tag)
