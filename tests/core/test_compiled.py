import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import ensemble
from ensemble.core.random import JavaRandom
from ensemble.jit.decorators import kernel


def test_a_cache_that_an_earlier_version_left_is_replaced(tmp_path):
    program = """
from typing import NamedTuple
from ensemble.jit.decorators import kernel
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


def test_an_edit_in_any_folder_of_the_package_renews_the_cache(tmp_path):
    package = shutil.copytree(
        Path(ensemble.__file__).parent, tmp_path / "ensemble", ignore=shutil.ignore_patterns("*.nb?")
    )
    (package / "meta/caller.py").write_text(
        "from ensemble.jit.decorators import kernel\nfrom ensemble.data.called import amount\n"
        "@kernel\ndef answer():\n    return amount()"
    )
    for amount in ("2", "300"):
        (package / "data/called.py").write_text(
            f"from ensemble.jit.decorators import device_function\n@device_function\ndef amount():\n    return {amount}"
        )
        program = "from ensemble.meta.caller import answer; print(answer())"
        done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
        assert done.stdout.strip() == amount, done.stderr


def test_kernels_give_the_same_answers_as_plain_python():
    program = """
from ensemble import *
from tests.support.examples import every_model, fit, mixed
data, wide = mixed(60), mixed(300, 3, n_labels=14)
tree = DecisionTree(criterion="entropy", min_samples_leaf=2)
filtered = SAMME(tree, n_estimators=3, resample=True, weight_threshold=90)
for model, one in [*((model, data) for model in every_model().values()), (filtered, wide)]:
    print(fit(model, one).predict_proba(one.X).round(7).tolist())
print(cross_validate(DecisionStump(), data, 3))
print(fit(SAMME(DecisionTree(2), n_estimators=5), data).scores(mixed(1100).X).round(7).tolist())"""
    compiled, plain = (
        subprocess.run(
            [sys.executable, "-c", program],
            env=os.environ | {"NUMBA_DISABLE_JIT": flag},
            cwd=Path(__file__).parents[2],
            capture_output=True,
            text=True,
        )
        for flag in "01"
    )
    assert (plain.returncode, plain.stdout) == (0, compiled.stdout), plain.stderr


def test_an_unknown_numba_compiles_and_caches_without_its_internals(tmp_path):
    (tmp_path / "program.py").write_text("""
import sys, numba, numpy as np
numba.version_info = numba.version_info._replace(short=(9, 0))
from ensemble.core.random import JavaRandom, _shuffle
print(JavaRandom(1).shuffled(np.arange(6)), {"ensemble.jit.linker", "ensemble.jit.cache"} & sys.modules.keys())
print(len(_shuffle.dispatcher.stats.cache_hits))""")
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPATH": str(Path(ensemble.__file__).parents[1])}
    for hits in (0, 1):
        done = subprocess.run([sys.executable, "program.py"], cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.stdout == f"{JavaRandom(1).shuffled(np.arange(6))} set()\n{hits}\n", done.stderr


def test_a_kernel_may_be_a_closure():
    def adder(amount):
        @kernel
        def add(number):
            return max(number, 0) + amount

        return add

    assert [adder(amount)(1) for amount in (2, 3)] == [3, 4]
