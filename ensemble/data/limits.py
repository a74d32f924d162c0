"""Sizes past which input is refused. Each is far above real use; docs/data.md lists them."""

from ensemble.core.errors import InputError

MAX_COLUMNS = 100_000
MAX_CLASSES = 1_000
MAX_LABELS = 1_000_000
MAX_ROWS = 2_000_000_000
MAX_CELLS = 500_000_000
MAX_LINE_LENGTH = 50_000_000
MAX_EXPANSION = 100
"""How many times its own size a compressed file may expand to, once it is past `FREE_EXPANSION` bytes."""
FREE_EXPANSION = 200_000_000


def check_limit(name: str, found: int, limit: int, advice: str) -> None:
    if found > limit:
        raise InputError(f"Too many {name}: {found:,}, where the limit is {limit:,}. {advice}")


def check_shape(n_rows: int, n_columns: int) -> None:
    """Refuse a file's table before memory is set aside for it. The class and a weight may come on top of the inputs."""
    if n_columns > MAX_COLUMNS + 2:
        check_limit("columns", n_columns, MAX_COLUMNS, "Are rows and columns swapped?")
    check_limit("cells", n_rows * n_columns, MAX_CELLS, "Use fewer rows or columns.")


def expansion_limit(compressed_size: int) -> int:
    return max(FREE_EXPANSION, MAX_EXPANSION * compressed_size)


def check_expansion(expanded_size: int, compressed_size: int) -> None:
    check_limit("bytes once expanded", expanded_size, expansion_limit(compressed_size), "Use fewer rows or columns.")
