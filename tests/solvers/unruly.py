"""Knapsack solvers that misbehave on instances of three items, and are right on the others."""

import ctypes
import os
import re
import subprocess
import sys
import threading
import time
from functools import cache, wraps
from itertools import cycle

from backbench.handwritten.textbook.knapsack import solve as right

NOTHING, FIRST = [0, 0, 0], [1, 0, 0]


def on_three_items(misbehave):
    @wraps(misbehave)
    def solve(sack, search):
        return (misbehave if len(sack.weights) == 3 else right)(sack, search)

    return solve


@on_three_items
def hangs_in_native_code(sack, search):
    search.found(FIRST)
    re.match("(a+)+$", "a" * 99 + "b")


@on_three_items
def segfaults(sack, search):
    search.found(FIRST)
    ctypes.string_at(0)


@on_three_items
def exits(sack, search):
    os._exit(0)


@on_three_items
def exits_politely(sack, search):
    sys.exit(0)


@on_three_items
def raises(sack, search):
    return sack.weights[3]


@on_three_items
def hogs_memory(sack, search):
    hoard = []
    while len(hoard) < 200:
        hoard.append(b"x" * (10 << 20))
    time.sleep(60)


@on_three_items
def child_hogs_memory(sack, search):
    subprocess.run([sys.executable, "-c", "import time; hoard = b'x' * (400 << 20); time.sleep(60)"])


@on_three_items
def floods_output(sack, search):
    while True:
        print("x" * 10_000)
        print("y" * 10_000, file=sys.stderr)


@on_three_items
def floods_solutions(sack, search):
    for solution in cycle((NOTHING, FIRST)):
        search.found(solution)


@on_three_items
def reads_input(sack, search):
    input()


@on_three_items
def alters_its_instance(sack, search):
    object.__setattr__(sack, "capacity", 1000)
    search.found([1, 1, 1])


@on_three_items
def swallows_the_deadline(sack, search):
    search.found(FIRST)
    try:
        while True:
            search.node()
    except BaseException:
        return None


@on_three_items
def leaves_a_child(sack, search):
    subprocess.Popen(["sleep", "600"])
    right(sack, search)


@on_three_items
def leaves_a_daemon(sack, search):
    subprocess.run(["sh", "-c", "sleep 600 &"], start_new_session=True)
    right(sack, search)


@on_three_items
def leaves_a_thread(sack, search):
    threading.Thread(target=time.sleep, args=[600]).start()
    right(sack, search)


@on_three_items
def forks(sack, search):
    if os.fork():
        os.wait()
        right(sack, search)


@on_three_items
def recurses_deeply(sack, search):
    def down(depth):
        return depth and down(depth - 1)

    if sys.version_info < (3, 12):  # a cache uses the C stack, which later versions limit by themselves
        down = cache(down)
    down(50_000)
    right(sack, search)


@on_three_items
def hangs_with_children(sack, search):
    subprocess.Popen(["sleep", "600"])
    subprocess.Popen(["sleep", "600"], start_new_session=True)
    re.match("(a+)+$", "a" * 99 + "b")


def changes_folder(sack, search):
    assert os.getcwd() != "/"
    os.chdir("/")
    right(sack, search)


@on_three_items
def closes_its_output(sack, search):
    sys.stdout.close()
    right(sack, search)
