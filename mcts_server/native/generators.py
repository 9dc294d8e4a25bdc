"""The generators behind `random` and `numpy.random` in compiled code. Each thread has its own."""

from ctypes import string_at

from numba import _helperlib

_HEAD = 12  # bytes: the position in the Mersenne Twister's block, and the block's first words


def compiled_generators() -> tuple[bytes, bytes]:
    """A value that changes whenever compiled code in this thread draws from either."""
    pointers = _helperlib.rnd_get_py_state_ptr(), _helperlib.rnd_get_np_state_ptr()
    return string_at(pointers[0], _HEAD), string_at(pointers[1], _HEAD)
