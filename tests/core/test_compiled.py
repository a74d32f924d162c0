import subprocess
import sys

import numpy as np
import pytest

from ensemble.core.arrays import CACHE_LINE, aligned_empty
from ensemble.core.compiled import kernel
from ensemble.core.team import reclaim


@kernel
def reclaimed(array):
    reclaim(array)


@pytest.mark.parametrize("kind", [np.uint8, np.int64])
@pytest.mark.parametrize(("start", "size"), [(0, 0), (0, 256), (1, 5), (3, 200), (64, 127)])
def test_reclaiming_touches_the_whole_lines_inside_the_array_and_nothing_else(kind, start, size):
    memory = aligned_empty((400,), kind)
    memory[:] = 1
    reclaimed(memory[start : start + size])
    line = np.arange(400) * memory.itemsize // CACHE_LINE
    outside = np.delete(line, slice(start, start + size))
    np.testing.assert_array_equal(memory, np.isin(line, outside))


def test_a_cache_that_an_earlier_version_left_is_replaced(tmp_path):
    program = """
from typing import NamedTuple
from ensemble.core.compiled import kernel
class {name}(NamedTuple):
    number: int
@kernel
def double(given):
    return 2 * given.number
print(double({name}(21)))"""
    for name in ("Earlier", "Later"):
        (tmp_path / "program.py").write_text(program.format(name=name))
        done = subprocess.run([sys.executable, "program.py"], cwd=tmp_path, capture_output=True, text=True)
        assert done.stdout == "42\n", done.stderr
