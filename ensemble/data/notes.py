"""What users are told about labels that could not be matched, or that may be one."""

from collections import Counter
from collections.abc import Mapping, Sequence

from ensemble.core.errors import quoted, warn
from ensemble.core.text import counted, listed
from ensemble.data.matching import Matcher, look_alikes
from ensemble.data.schema import Column

_COLUMNS_SHOWN = 4


def unseen_cells(count: int) -> str:
    return f"{counted(count, 'cell')} with a label never seen in training"


def note_unseen(unseen: Mapping[Column, Counter[str]], source: str) -> None:
    if total := sum(cells.total() for cells in unseen.values()):
        worst = sorted(unseen.items(), key=lambda entry: -entry[1].total())
        parts = [
            f"{cells.total():,} in {quoted(column.name)}, such as {example_of(cells, column.matcher)}"
            for column, cells in worst[:_COLUMNS_SHOWN]
        ]
        if len(worst) > len(parts):
            parts.append(f"the rest in {counted(len(worst) - len(parts), 'more column')}")
        warn(f"{source} has {unseen_cells(total)}, counted as missing: {'; '.join(parts)}.")


def example_of(unseen: Counter[str], known: Matcher) -> str:
    commonest = unseen.most_common(1)[0][0]
    nearest = known.nearest(commonest)
    return quoted(commonest) + ("" if nearest is None else f" (the nearest known is {quoted(nearest)})")


def examples_of_respelling(respelled: Mapping[str, str]) -> str:
    return listed([f"{quoted(text)} as {quoted(usual)}" for text, usual in respelled.items()], 3)


def note_look_alikes(name: str, labels: Sequence[str]) -> None:
    if groups := look_alikes(labels):
        pairs = listed([" and ".join(map(quoted, group[:2])) for group in groups], 3)
        warn(f"{quoted(name)} has both {pairs}, which count as different labels. If they are one, spell them alike.")
