"""Names whatever a C2SIM order holds that reading it does not carry out."""

from collections.abc import Collection, Iterator

from lxml.etree import _Element as Element

from mcts_adapters.c2sim.initialization import texts
from mcts_server.scenario import local_name

_READ = {"Name", "UUID", "TaskActionCode", "TaskNameCode", "RuleOfEngagement"}
_READ |= {"Location", "RouteLocation", "Route"}
_READ |= {
    "StartTime",
    "EndTime",
    "Duration",
    "ActionTemporalRelationship",
    "TaskFunctionalRelation",
}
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


def unmodelled(task: Element, affected: Collection[str]) -> Iterator[str]:
    """The parts of a task that have no effect. `affected` has the casefolded handles that do."""
    located = task.find("{*}Location") is not None
    for part in task:
        name, words = local_name(part), {text.strip() for text in part.itertext()} - {""}
        match name:
            case "AffectedEntity" | "PerformingEntity":
                modelled = all(handle.casefold() in affected for handle in words)
            case "DesiredEffectCode":
                modelled = words <= _PLAIN_EFFECTS
            case "MapGraphicID":
                modelled = not located
            case _:
                modelled = name in _READ
        if words and not modelled:
            yield name
