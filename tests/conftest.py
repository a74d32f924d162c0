import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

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
