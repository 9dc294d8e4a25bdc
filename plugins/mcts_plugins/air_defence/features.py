"""What the two networks see. Neither sees a threat before it appears."""

from typing import Any

import numpy as np

from mcts_plugins.air_defence.shots import BEARINGS, IMPACT, SHIPS
from mcts_server import Struct, jit

ROW = 36
LAST = 52


@jit
def by_threat(self: Any, state: Struct, out: np.ndarray) -> None:
    leak = np.ones((IMPACT + 1, 4))
    own = np.zeros(SHIPS)
    near = np.zeros(SHIPS)
    at = 0
    for threat in range(state.seen):
        if state.alive[threat]:
            own[state.track[threat] // BEARINGS] += 1 - state.kill[threat]
    for threat in range(state.seen):
        if not state.alive[threat]:
            continue
        track, age = state.track[threat], state.time - state.appears[threat]
        ready = age + (threat < state.turn)
        if state.due[threat]:
            ready = state.due[threat] - state.appears[threat]
        target = track // BEARINGS
        second = 1 if target != 1 else (2 if abs(track % BEARINGS - 18) > 9 else 0)
        third = 3 - target - second
        for a in range(LAST, ready - 1, -1):
            l0, l1, l2, l3 = leak[a + 1, 0], leak[a + 1, 1], leak[a + 1, 2], leak[a + 1, 3]
            for ship in range(SHIPS):
                k = self.tables.flight[track, a, ship]
                if k and state.stock[ship] > 0 and not state.busy[ship] >> (a - age + k) & 1:
                    miss = 1 - self.tables.kill[track, a, ship]
                    l0 = min(l0, miss * leak[a + k, 0])
                    l1 = min(l1, 0.03 + miss * leak[a + k, 1])
                    if ship == target:
                        l2 = min(l2, miss * leak[a + k, 2])
                    else:
                        l3 = min(l3, miss * leak[a + k, 3])
            leak[a, 0], leak[a, 1], leak[a, 2], leak[a, 3] = l0, l1, l2, l3
        miss = 1 - state.kill[threat]
        out[at] = miss
        out[at + 1] = ready
        out[at + 2] = ready - age
        for j in range(4):
            out[at + 3 + j] = np.sqrt(miss * leak[ready, j])
        out[at + 7] = miss * leak[ready, 0]
        out[at + 8] = self.threats - state.seen
        out[at + 9] = max(0, 40 - state.time) * (self.threats > state.seen)
        out[at + 10] = target == 1
        out[at + 11] = state.stock[0] + state.stock[1] + state.stock[2]
        at += 12
        for ship in (target, second, third):
            near[:] = 0
            for other in range(state.seen):
                if other != threat and state.alive[other] and state.track[other] // BEARINGS == ship:
                    gap = state.appears[other] - state.appears[threat]
                    for j in range(3):
                        near[j] += (1 - state.kill[other]) * max(0.0, 1 - abs(gap - (j - 1) * 10) / 10)
            out[at] = state.stock[ship]
            out[at + 1] = 1 / (1 + state.stock[ship])
            out[at + 2] = own[ship]
            out[at + 3] = near[0]
            out[at + 4] = near[1]
            out[at + 5] = near[2]
            out[at + 6] = self.tables.kill[track, ready, ship]
            out[at + 7] = self.tables.kill[track, 35, ship]
            at += 8
