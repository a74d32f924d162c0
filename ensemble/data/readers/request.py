"""What a format needs to know about the use that its cells will be put to."""

import functools
import unicodedata

from attrs import frozen

from ensemble.data.options import ReadOptions
from ensemble.data.schema import Schema


def folded(name: str) -> str:
    """A column's name without the differences of case and spacing that come from retyping it."""
    return "_".join(unicodedata.normalize("NFKC", name).casefold().split())


@frozen(slots=False)
class Request:
    source: str
    options: ReadOptions
    schema: Schema | None = None
    """The training schema, if the file is read for a model."""
    target: str | None = None
    keep: tuple[str, ...] = ()
    streaming: bool = False
    """Whether to yield many blocks of bounded size, and not one of the whole file."""

    @property
    def is_training(self) -> bool:
        """If not, the options may describe another file, the training one, and give way to what this one shows."""
        return self.schema is None

    def spelled(self, names: list[str]) -> list[bool]:
        """Which columns must keep their spelling, even if they look like numbers."""
        flags = [folded(name) in self._spelled_names for name in names]
        if self.target is None and self.is_training:
            unused = {folded(name) for name in (*self.options.ignore, self.options.weight or "")}
            for position in [at for at, name in enumerate(names) if folded(name) not in unused][-1:]:
                flags[position] = True
        return flags

    @functools.cached_property
    def _spelled_names(self) -> set[str]:
        nominal = [column.name for column in self.schema.columns if column.is_nominal] if self.schema else []
        return {folded(name) for name in (*nominal, *self.options.nominal, *self.keep, self.target) if name}
