"""Raises Python's recursion limit, for searches whose depth grows with the instance."""

import sys


def allow_depth(depth: int) -> None:
    # Since Python 3.11, calls between Python functions use no C stack, so any limit is safe.
    sys.setrecursionlimit(max(sys.getrecursionlimit(), depth + 1000))
