"""What a format needs to know about the use that its cells will be put to, and what it finds on the way."""

import functools
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import attrs

from ensemble.data.matching import UNKNOWN, Matcher
from ensemble.data.options import ReadOptions
from ensemble.data.schema import Column, Schema


@attrs.define
class Findings:
    remarks: list[str] = attrs.field(factory=list)
    """What was left out or respelled. Unlike a note, a remark leaves no doubt, so only the commands print it."""
    encoding: str | None = None
    """If it was not given, and is not UTF-8."""
    unseen: dict[Column, Counter[str]] = attrs.field(factory=lambda: defaultdict(Counter))
    """The cells whose label training never saw."""


@attrs.frozen(slots=False)
class Request:
    source: str
    given: ReadOptions
    """These always hold."""
    schema: Schema | None = None
    """The training schema, if the file is read for a model."""
    target: str | None = None
    keep: tuple[str, ...] = ()
    streaming: bool = False
    """Whether to yield many blocks of bounded size, and not one of the whole file."""
    trained: ReadOptions = attrs.field(factory=ReadOptions)
    """How the training file was read. This gives way to what another file shows."""
    findings: Findings = attrs.field(factory=Findings)

    @property
    def is_training(self) -> bool:
        return self.schema is None

    @functools.cached_property
    def options(self) -> ReadOptions:
        """The given ones, and else those of training."""
        return attrs.evolve(self.trained, **self.given.given)

    def assuming(self, **options: Any) -> Request:
        """With these in place of what was given, or held in training."""
        return attrs.evolve(
            self, given=attrs.evolve(self.given, **options), trained=attrs.evolve(self.trained, **options)
        )

    def remark(self, text: str) -> None:
        if text not in self.findings.remarks:
            self.findings.remarks.append(text)

    def spelled(self, names: list[str]) -> list[bool]:
        """Which columns must keep their spelling, even if they look like numbers."""
        nominal = [column.name for column in self.schema.columns if column.is_nominal] if self.schema else []
        flags = named_among(names, [*nominal, *self.options.nominal, *self.keep, self.target])
        if self.target is None and self.is_training:
            unused = named_among(names, [*self.options.ignore, self.options.weight])
            for position in [at for at, is_unused in enumerate(unused) if not is_unused][-1:]:
                flags[position] = True
        return flags


def named_among(names: Sequence[str], wanted: Sequence[str | None]) -> list[bool]:
    """Which of a file's `names` the `wanted` ones stand for."""
    matcher = Matcher(names, are_names=True)
    found = {matcher.position(name) for name in wanted if name} - {UNKNOWN}
    return [position in found for position in range(len(names))]
