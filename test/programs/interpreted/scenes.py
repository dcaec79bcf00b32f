"""Python whose profile is known. It prints its pid, and then plays each `SCENE SECONDS` that it reads."""

import asyncio
import collections
import ctypes
import importlib
import json
import os
import sys
import threading
import time

extension = ctypes.CDLL(os.path.join(os.path.dirname(os.path.abspath(__file__)), "extension.so"))
Callback = ctypes.CFUNCTYPE(None)
spent = collections.Counter()


def repeat(seconds, work):
    end = time.process_time() + seconds
    while time.process_time() < end:
        work()


def spin(count=200_000):
    while count:
        count -= 1


def timed(function, *arguments):
    start = time.thread_time()
    function(*arguments)
    spent[function.__name__] += time.thread_time() - start


class Shop:
    def price(self, count):
        while count:
            count -= 1


def größe(count):
    while count:
        count -= 1


def two_loops(first, second):
    start = time.thread_time()
    while first:  # first
        first -= 1  # first
    middle = time.thread_time()
    while second:  # second
        second -= 1  # second
    spent.update(first=middle - start, second=time.thread_time() - middle)


def split(seconds):
    calls = [(Shop().price, 2_000_000), (größe, 800_000), (two_loops, 900_000, 300_000)]
    repeat(seconds, lambda: [timed(*call) for call in calls])


def called_back():
    spin()


def generator():
    while True:
        yield spin()


async def coroutine():
    await awaited()


async def awaited():
    spin()


def in_thread(seconds):
    repeat(seconds, spin)


def nested(seconds):
    callback, numbers = Callback(called_back), generator()
    repeat(seconds / 4, lambda: extension.call_back(callback))
    repeat(seconds / 4, lambda: next(numbers))
    repeat(seconds / 4, lambda: asyncio.run(coroutine()))
    thread = threading.Thread(target=in_thread, args=(seconds / 4,))
    thread.start()
    thread.join()


def left_inner():
    return 1


def left():
    return left_inner()


def right_inner():
    return 2


def right():
    return right_inner()


def alternate():
    for _ in range(10_000):
        left()
        right()


def pairs(seconds):
    repeat(seconds, alternate)


def fresh(seconds):
    """Each function has the same number in its name, its file, its caller and its line."""

    def run_one(number=iter(range(10**9))):  # noqa: B008
        n = next(number) % 500
        source = (
            "\n" * n + f"def inner_{n}(): return sum(range(3000))\ndef outer_{n}(): inner_{n}()\nouter_{n}()"
        )
        exec(compile(source, f"fresh_{n}.py", "exec"), {})

    def import_anew():
        for name in ("argparse", "pprint", "dataclasses", "calendar"):
            sys.modules.pop(name, None)
            importlib.import_module(name)

    repeat(seconds / 2, run_one)
    repeat(seconds / 2, import_anew)


def sleeper(seconds):
    time.sleep(seconds)


def contend(seconds):
    threads = [threading.Thread(target=work, args=(seconds,)) for work in (in_thread, in_thread, sleeper)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def descend(depth, seconds):
    return descend(depth - 1, seconds) if depth else repeat(seconds, spin)


def deep(seconds):
    descend(100, seconds)


def use_extension(_):
    extension.leak_blocks()
    extension.commit_event()


def crash(_):
    extension.write_to_null()  # crash


print(os.getpid(), flush=True)
for order in sys.stdin:
    scene, cpu_seconds = order.split()
    globals()[scene](float(cpu_seconds))
    print(json.dumps(spent), flush=True)
