"""The struct of a runner: how to call its simulator, and the run that is under way."""

import numpy as np

from mcts_server.native import Rng, TypedStruct


class RunState(TypedStruct, view=True):
    """`r`, in compiled code."""

    # The simulator.
    python: bool  # it is stepped by callbacks, and not by address
    players: int
    discount: float
    horizon: int  # in decisions, or 0 for none
    world_count: int = 0  # that a run may start from

    # Its methods: each an address, the id of a callback, or 0 if it has none. See `Compiled`.
    start: int = 0
    legal: int = 0
    apply: int = 0
    mover: int = 0
    observe: int = 0
    midway: int = 0
    policy: int = 0
    estimate: int = 0
    merit: int = 0
    propose: int = 0
    play_on: int = 0  # the loop of a rollout

    # Callbacks alone.
    identify: int = 0  # hash the present state
    encode: int = 0  # put a code for each legal action in `actions`
    save: int = 0  # keep it under a node's index
    restore: int = 0  # go back to one that was kept
    recorded: int = 0  # give the action that a recorded run took here
    finish: int = 0  # keep what is wanted of the run just ended
    poll: int = 0  # raise, if the work is to stop

    # Of a compiled simulator alone.
    simulator: int = 0  # its address
    state: int = 0  # the address of the present state
    content: np.ndarray = np.empty(0, np.int64)  # that state's words
    discrete: np.ndarray = np.empty(0, np.int64)  # the places of those that hold no real number
    worlds: np.ndarray = np.empty((0, 0), np.int64)  # [world, word] to start from
    policies: np.ndarray = np.empty(0, np.int64)  # [player] addresses, if the players' differ

    # The run under way.
    rng: Rng  # for the next step
    policy_rng: Rng
    time: int = 0  # decisions taken
    part: int = 0  # of the joint action under way
    steps: int = 0
    count: int = 0  # of legal actions
    actions: np.ndarray = np.empty(0, np.int32)  # those that are legal; see `stepping.list_codes`
    pending: bool = False  # a joint action is under way
    drew: bool = False  # the last step drew a random number
    trail: np.ndarray  # [step] the actions taken
    rewards: np.ndarray  # [player] of the last step
    hashes: np.ndarray  # see `stepping.identify`
    number: np.ndarray  # an integer that a method returned
    real: np.ndarray  # [player] reals that one did
    flag: np.ndarray  # a boolean that one did

    # All runs so far.
    total_steps: int = 0
    random: bool = False  # a step or a policy has drawn a random number
    stochastic: bool = False  # `start` or `step` has
