import os
import sys
import warnings
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from ensemble import DataWarning
from ensemble.cli import main

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile(
    "quick", max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=1000, derandomize=False)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def shared():
    """The reference data beside the checkout. CI sets REQUIRE_SHARED, so that a skip there is a failure."""
    if not SHARED.is_dir():
        (pytest.fail if os.environ.get("REQUIRE_SHARED") else pytest.skip)("../shared is absent")
    return SHARED


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder, but for d.csv. Child processes can import the tests' plug-ins."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    monkeypatch.setattr("sys.path", list(sys.path))
    rows = (f"{x},{x * 7 % 11},{'ab'[(x > 11) != (x % 7 == 3)]}\n" for x in range(30))
    (tmp_path / "d.csv").write_text("x,z,c\n" + "".join(rows))
    return tmp_path


@pytest.fixture
def command(folder, capfd):
    """Run `ensemble ...` in this process. Return what it printed, having checked its exit status."""

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as leaving:
            main(list(map(str, arguments)))
        printed = capfd.readouterr()
        assert (leaving.value.code or 0) == status, printed.err
        assert "Traceback" not in printed.err
        return printed

    return run


@pytest.fixture
def no_notes():
    with warnings.catch_warnings(action="error", category=DataWarning):
        yield
