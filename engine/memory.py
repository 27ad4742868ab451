"""How a command's process takes memory from the system."""

import ctypes
import os
import platform

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8  # glibc's numbers for `mallopt`


def reuse_freed_memory() -> None:
    """For a command to call before it imports Arrow. A window, which lives on, should give its memory back.

    By default glibc returns each large array to the system, which must then find and clear new pages for the
    next, and each thread and Arrow have heaps of their own. One lasting heap is both quicker and smaller.
    """
    if platform.system() == "Linux" and platform.libc_ver()[0] == "glibc":
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        for option, value in ((_TRIM_THRESHOLD, 2**31 - 1), (_MMAP_MAX, 0), (_ARENA_MAX, 1)):
            ctypes.CDLL(None).mallopt(option, value)
