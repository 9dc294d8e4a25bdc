"""The records that compiled code reads, and the numbers that stand for things in them.

Side 0 is the deciding side, and side 1 all its enemies. Entities are numbered by side, and then by
kind: those of one kind have the same type, value, sensor, altitude and weapons. A slot is one
weapon on one entity. Throughout, `f` is the struct of all that is fixed for a run; see `tables`.
"""

import numpy as np


def record(floats: str = "", integers: str = "") -> np.dtype:
    """A numpy record of 8-byte fields. A narrower integer would compile each function twice."""
    return np.dtype([(n, "f8") for n in floats.split()] + [(n, "i8") for n in integers.split()])


TRAITS = record(
    # `speed` is its speed under orders, and `fastest` allows for its route too.
    "value speed fastest altitude error min_x min_y max_x max_y",
    # `key` picks its random numbers. The last three are places in a state's `tally`.
    "side kind type key first_slot last_slot first_waypoint last_waypoint world located armed "
    "losses killer victim",
)
KIND = record("speed sensor_range reach worth", "first last type index_mask")
SLOT = record("period radius", "owner weapon indirect tally")
EFFECT = record("low high near slope")  # of a weapon on a type: near + slope × (distance − low)
WAYPOINT = record("x y pace")

ENTITY = record(
    # It was at x, y at the time `since`, and keeps its velocity `until` the end of this leg.
    "x y vx vy since until goal_x goal_y pace "
    "ready look steer unseen "  # when it can fire, will look round, will steer, and may be seen
    "exposure visibility "  # factors on the chance of killing it, and on the range of seeing it
    "fired "  # rounds, by each element
    "toughness claimed",  # see `fire`
    "strength hits waypoint on_route seen dug_in engaged inside",  # seen by the other side
)
ORDER = record("x y", "kind target slot types silent then")  # `then`: see `policies`

# What an entity does. From CONCENTRATE on, it chooses its targets by worth; from ASSAULT on, and in
# an ATTACK, it steers by where the enemy is.
ROUTE, HOLD, ATTACK, CONCENTRATE, MOVE, ASSAULT, REACT, STAND_OFF, WITHDRAW = range(9)

# The rows of a state's `tracks`. Each entity has its x at time 0 in up to three of them, and
# infinity in the others: the living, the contacts, and those that are not yet under enough fire.
LIVING, CONTACTS, UNCLAIMED, Y, VX, VY = range(6)

DEATH, CONTACT, SPENT = 1, 2, 4  # events: an element dies, an enemy is detected, a weapon runs dry
LEG, SHOT, BREAK = 8, 16, 32  # and those that are only logged
EVENT = record("time x y distance", "event actor subject slot")

INSTANT = 1e-5  # seconds: what happens closer together than this is simultaneous
DUG_IN = 0.5  # the factor on the exposure and the visibility of an entity that is dug in
