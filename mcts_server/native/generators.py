"""The generators behind `random` and `numpy.random` in compiled code. Each thread has its own."""

from ctypes import memmove, string_at

from numba import _helperlib

_BYTES = 2512  # of numba's `rnd_state_t`: a Mersenne Twister, and a spare normal draw


def _pointers() -> tuple[int, int]:
    return _helperlib.rnd_get_py_state_ptr(), _helperlib.rnd_get_np_state_ptr()


def compiled_generators() -> tuple[bytes, ...]:
    """The states of this thread's pair."""
    return tuple(string_at(pointer, _BYTES) for pointer in _pointers())


def set_compiled_generators(states: tuple[bytes, ...]) -> None:
    """Give them the states that `compiled_generators` returned."""
    for pointer, state in zip(_pointers(), states, strict=True):
        memmove(pointer, state, _BYTES)


def seed_compiled_generators(seed: int) -> None:
    """Seed them, each differently, from 32 bits."""
    for offset, pointer in enumerate(_pointers()):
        _helperlib.rnd_seed(pointer, seed ^ offset)
