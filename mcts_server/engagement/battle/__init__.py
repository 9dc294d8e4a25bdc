"""The compiled battle. Throughout, `f` is its `Forces`, and `number` that of an entity.

To follow one shot, read `sensing`, `pictures`, `targeting`, `fire`, and then `run.settle`.
"""
