"""Timing several sides in turn, so that a busy machine slows them all alike."""

import statistics
import time
from typing import Any, NamedTuple

SECONDS_FOR_EACH_SIDE = 1.0


class Timed(NamedTuple):
    seconds: float
    result: Any


def in_turn(sides, least=3, most=15):
    """Call each side once to warm up, then repeatedly. Return each one's median time and last result."""
    times, results = {name: [] for name in sides}, {}
    for turn in range(most + 1):
        for name, side in sides.items():
            spent = sum(times[name])
            if spent > SECONDS_FOR_EACH_SIDE * (1 if turn > least else 4):
                continue
            time.sleep(0.03)  # The last side's threads spin for a while after it returns.
            started = time.perf_counter()
            results[name] = side()
            times[name].append(time.perf_counter() - started)
    return {name: Timed(statistics.median(times[name][1:] or times[name]), results[name]) for name in sides}


def duration(seconds):
    for unit, scale in (("s", 1), ("ms", 1e3), ("µs", 1e6)):
        if seconds * scale >= 1 or unit == "µs":
            return f"{seconds * scale:,.0f} {unit}" if seconds * scale >= 100 else f"{seconds * scale:.3g} {unit}"
    return None


def ratio(value):
    return f"{value:,.0f}×" if value >= 20 else f"{value:.1f}×" if value >= 3 else f"{value:.2f}×"


def heading(title, *columns):
    print(f"\n## {title}\n")
    row(*columns)
    print("|---|" + "--:|" * (len(columns) - 1))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
