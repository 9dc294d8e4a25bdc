"""Five more competition problems with exact values, held out from the design of the search.

Each is instance 1 in `rddlrepository`: Push Your Luck of 2018, and the others of 2014. As there,
an action that does not apply is legal and has no effect.
"""

import itertools

from benchmarks.search.standard import reachable


def tireworld():
    """Triangle Tireworld: drive from place 0 to place 2. The short way has no spare tyres.

    A state is the place, whether the tyre is sound, whether a spare is aboard, and the places that
    have one. The actions are to wait, take the first or second road out, load a spare, and fit it.
    """
    roads = (1, 3), (2, 4), (), (1, 5), (2,), (4,)
    survives = 0.4  # The source calls this FLAT-PROB, but uses it as the chance of no flat.

    def rule(state, action):
        if state == "paid":
            return None
        place, sound, aboard, spares = state
        if place == 2:
            return 100.0, [(1, "paid")]
        if sound and 1 <= action <= len(roads[place]):
            to = roads[place][action - 1]
            tyres = (survives, True), (1 - survives, False)
            return -1.0, [(chance, (to, tyre, aboard, spares)) for chance, tyre in tyres]
        if action == 3 and place in spares:
            aboard, spares = True, spares - {place}
        if action == 4 and aboard:
            sound, aboard = True, False
        return -1.0, [(1, (place, sound, aboard, spares))]

    return reachable(rule, (0, True, False, frozenset({3, 4, 5})), 5, width=2)


def teaching():
    """Skill Teaching: raise two skills from low to high. A lesson takes a second step to sink in.

    A state is each skill's level, and the lesson under way: its skill and the level it will give.
    The actions are to wait, ask about either skill, and give a hint about either.
    """
    low, medium, high = range(3)
    weights, forgets = (1.1778302, 1.2346091), (0.0435292, 0.0187692)
    answers = (0.5698791, 0.7180175, 0.9066789), (0.7414986, 0.7900833, 0.9543038)

    def rule(state, action):
        levels, lesson = state
        reward = sum(w * (level - medium) for w, level in zip(weights, levels, strict=True))
        if lesson:
            skill, taught = lesson
            other = levels[1 - skill]
            lost = forgets[1 - skill] if other == high else 0
            pairs = (1 - lost, (taught, other)), (lost, (taught, min(other, medium)))
            return reward, [(p, (pair[::-1] if skill else pair, None)) for p, pair in pairs]
        if not action:
            return reward, [(1, state)]
        is_hint, skill = divmod(action - 1, 2)
        level = levels[skill]
        if is_hint:
            return reward, [(1, (levels, (skill, max(level, medium))))]
        right = answers[skill][level]
        results = (right, min(level + 1, high)), (1 - right, max(level - 1, low))
        return reward, [(chance, (levels, (skill, taught))) for chance, taught in results]

    return reachable(rule, ((low, low), None), 5, width=2)


def elevators():
    """Elevators: one car takes people from the middle of three floors to the top or the bottom.

    A state is the floor, the car's direction, whether its door is open, and the directions in which
    people wait and ride. The actions are to wait, move, open going up, open going down, and close.
    """
    arrives, up, down, nobody = 0.14635538, 1, -1, frozenset()

    def rule(state, action):
        floor, direction, is_open, waiting, riding = state
        cost = len(waiting) + sum(0.75 if way == direction else 3.0 for way in riding)
        boarding = waiting & {direction} if is_open and floor == 0 else nobody
        waiting, riding = waiting - boarding, (riding - {floor}) | boarding
        if action == 1 and not is_open and floor != direction:
            floor += direction
        if action > 1:
            direction, is_open = {2: up, 3: down}.get(action, direction), action != 4
        arrivals = [[(arrives, {way}), (1 - arrives, nobody)] for way in (up, down)]
        return -cost, [
            (p * q, (floor, direction, is_open, waiting | a | b, riding))
            for (p, a), (q, b) in itertools.product(*arrivals)
        ]

    # The floors are -1, 0 and 1, so a rider's direction is also the floor that they want.
    return reachable(rule, (down, up, False, nobody, nobody), 5)


def advising():
    """Academic Advising: pass three of ten courses, each easier after its prerequisites.

    A state is a bit for each course taken, and one for each passed. Action i + 1 takes course i.
    """
    prerequisites = (), (), (0, 1), (1, 2), (0, 2), (0, 3), (0, 3), (0, 4), (1, 6), (3, 4)
    required = 1 << 2 | 1 << 3 | 1 << 6

    def rule(state, action):
        taken, passed = state
        cost = 5.0 if required & ~passed else 0.0
        if not action:
            return -cost, [(1, state)]
        course, before = 1 << (action - 1), prerequisites[action - 1]
        ready = sum(passed >> other & 1 for other in before)
        chance = 0.2 + 0.8 * ready / (1 + len(before)) if before else 0.8
        cost, taken = cost + (2 if taken & course else 1), taken | course
        return -cost, [(chance, (taken, passed | course)), (1 - chance, (taken, passed))]

    return reachable(rule, (0, 0), 11, width=2)


def luck():
    """Push Your Luck: each new face of a die doubles the prize, and a repeated face loses it.

    A state is the faces seen. The actions are to roll, and to take the prize and start again.
    """
    none = frozenset()

    def rule(seen, action):
        if action:
            return 2.0 ** len(seen) if seen else 0.0, [(1, none)]
        return 0.0, [(1 / 6, none if face in seen else seen | {face}) for face in range(6)]

    return reachable(rule, none, 2, width=6)


# Each problem, and over how many of its first steps the choices that are judged lie.
PROBLEMS = {tireworld: 5, teaching: 5, elevators: 20, advising: 6, luck: 10}
