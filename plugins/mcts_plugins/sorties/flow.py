"""Linear programmes in which every rule bounds the difference of two unknowns, here called times.

Such a programme is the dual of a minimum-cost flow, which successive shortest paths solve from the
times at hand. Forces are of the order of 1.
"""

import numpy as np

from mcts_server import TypedStruct, jit

_NO_FORCE = 1e-12


class _Network(TypedStruct, view=True):
    """The times are its nodes, and each rule links two of them both ways."""

    time: np.ndarray  # [node]
    force: np.ndarray  # [node] what no rule bears yet
    gap: np.ndarray  # [rule]
    load: np.ndarray  # [rule] the flow: the force that a tight rule bears
    offset: np.ndarray  # the links of node n stand from `offset[n]` on
    rule: np.ndarray  # [link]
    other: np.ndarray  # [link] the node at its other end
    side: np.ndarray  # [link] +1 if that is the late one, or else -1

    # For the push in hand.
    slack: np.ndarray  # [node] how far the pushed time moves before this one must
    link: np.ndarray  # [node] by which it was reached
    parent: np.ndarray  # [node] from which it was reached
    reached: np.ndarray  # those nodes, the nearest first


def optimise(
    times: np.ndarray, forces: np.ndarray, early: np.ndarray, late: np.ndarray, gap: np.ndarray
) -> None:
    """Maximise `forces @ times` in place, keeping times[late] >= times[early] + gap.

    The times must keep those rules already. The last of them stays as it is.
    """
    ends = np.concatenate([early, late])
    order = np.argsort(ends, kind="stable")
    network = _Network(
        time=times,
        force=forces.copy(),
        gap=gap,
        load=np.zeros(len(gap)),
        offset=np.searchsorted(ends[order], np.arange(len(times) + 1)),
        rule=order % len(gap),
        other=np.concatenate([late, early])[order],
        side=np.where(order < len(gap), 1.0, -1.0),
        slack=np.full(len(times), np.inf),
        link=np.zeros(len(times), np.int64),
        parent=np.zeros(len(times), np.int64),
        reached=np.zeros(len(times), np.int64),
    )
    _balance(network)


@jit
def _balance(net: _Network) -> None:
    """Let each time give way to its force, until the rules bear all of it."""
    for node in range(len(net.time) - 1):
        while abs(net.force[node]) > _NO_FORCE:
            sign = 1.0 if net.force[node] > 0 else -1.0
            stop = _push(net, node, sign)
            amount = abs(net.force[node])
            if stop < len(net.time) - 1:
                amount = min(amount, abs(net.force[stop]))
            at = stop
            while at != node:
                if net.side[net.link[at]] != sign:
                    amount = min(amount, net.load[net.rule[net.link[at]]])
                at = net.parent[at]
            net.force[node] -= sign * amount
            net.force[stop] += sign * amount
            while stop != node:
                net.load[net.rule[net.link[stop]]] += sign * net.side[net.link[stop]] * amount
                stop = net.parent[stop]


@jit
def _push(net: _Network, start: int, sign: float) -> int:
    """Move a time, with all that it pushes or drags, until something resists. Return what does.

    This is Dijkstra's search. It meets so few distances that a list serves as its queue.
    """
    net.slack[start], net.reached[0] = 0.0, start
    done, count, node = 0, 1, start
    while True:
        nearest = done
        for index in range(done + 1, count):
            if net.slack[net.reached[nearest]] <= net.slack[node]:
                break  # none can be nearer than the last
            if net.slack[net.reached[index]] < net.slack[net.reached[nearest]]:
                nearest = index
        node = net.reached[nearest]
        net.reached[nearest], net.reached[done] = net.reached[done], node
        done += 1
        if node == len(net.time) - 1 or sign * net.force[node] < -_NO_FORCE:
            break
        for link in range(net.offset[node], net.offset[node + 1]):
            rule, other, slack = net.rule[link], net.other[link], net.slack[node]
            if net.side[link] == sign:
                slack += max(sign * (net.time[other] - net.time[node]) - net.gap[rule], 0.0)
            elif net.load[rule] <= _NO_FORCE:
                continue
            if slack < net.slack[other]:
                if net.slack[other] == np.inf:
                    net.reached[count] = other
                    count += 1
                net.slack[other], net.link[other], net.parent[other] = slack, link, node
    distance = net.slack[node]
    for moved in net.reached[:count]:
        net.time[moved] += sign * max(distance - net.slack[moved], 0.0)
        net.slack[moved] = np.inf
    return node
