"""Sizes past which input is refused. Each is far above real use; docs/data.md lists them."""

from ensemble.core.errors import InputError

MAX_COLUMNS = 100_000
MAX_CLASSES = 1_000
MAX_LABELS = 1_000_000
MAX_ROWS = 2_000_000_000


def check_limit(name: str, found: int, limit: int, advice: str) -> None:
    if found > limit:
        raise InputError(f"Too many {name}: {found:,}, where the limit is {limit:,}. {advice}")
