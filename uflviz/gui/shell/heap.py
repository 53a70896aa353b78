"""Keeping a long session's memory from creeping up."""

import ctypes
import platform

_M_ARENA_MAX = -8  # from glibc's malloc.h


def share_one_heap() -> None:
    """Call before any thread starts.

    glibc deals threads out among many heaps, and each keeps what was freed in it. Every job is a
    new thread, so in time every heap would hold on to the room for a data set.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
