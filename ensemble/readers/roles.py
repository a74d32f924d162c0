"""Which of a file's columns are the inputs, the class and the weight, and which rows are data."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
from attrs import evolve

from ensemble.core.errors import InputError, quoted, suggestion
from ensemble.data.cells.block import Block, Field, Texts
from ensemble.data.cells.request import Request, named_among
from ensemble.data.matching import UNKNOWN, Matcher
from ensemble.data.schema import Schema

_TOTAL = re.compile(r"\s*(grand )?(totals?|sum):?\s*", re.IGNORECASE)


class Fields:
    """A block's columns by name."""

    def __init__(self, block: Block) -> None:
        self.all, self._target = block.fields, block.target
        self._exact = {field.name: field for field in self.all}
        self._repeats = Counter(field.name for field in self.all)
        self._names = Matcher(list(self._exact), are_names=True)

    def get(self, name: str | None) -> Field | None:
        position = UNKNOWN if name is None else self._names.position(name)
        field = None if position == UNKNOWN else self._exact[self._names.known[position]]
        if field is not None and self._repeats[field.name] > 1:
            raise InputError(f"Two columns are called {quoted(field.name)}. Give each its own name.")
        return field

    def need(self, name: str, option: str) -> Field:
        if (field := self.get(name)) is None:
            raise InputError(f"`{option}` names {quoted(name)}, which is not a column. {suggestion(name, self._exact)}")
        return field

    def names_of(self, names: Iterable[str], option: str) -> set[str]:
        return {name if name in self._exact else self.need(name, option).name for name in names}

    def for_training(self, request: Request) -> tuple[list[Field], Field]:
        """The inputs and the class."""
        options = request.options
        weight = [] if options.weight is None else [options.weight]
        unused = self.names_of(options.ignore, "ignore") | self.names_of(weight, "weight")
        wanted = self.names_of(options.use, "use") | self.names_of(options.nominal, "nominal")
        used = [field for field in self.all if field.name not in unused and not (field.nameless and _is_empty(field))]
        last = next((field.name for field in reversed(used) if field.is_input), None)
        if (name := options.target or self._target or last) is None:
            raise InputError("No column is left to be the class.")
        if (target := self.need(name, "target")).name in unused:
            raise InputError(f"{quoted(target.name)} is the `target`, so it cannot be ignored or be the weight too.")
        inputs = []
        for field in used:
            is_index = field is used[0] and not all(other.nameless for other in self.all) and _is_row_index(field)
            if field is target:
                continue
            if (is_index or not field.is_input) and field.name not in wanted:
                what = "the row numbers or names in" if is_index else "the index or unlisted input"
                request.remark(f"Left out {what} {quoted(field.name)}; `use` keeps it")
            else:
                inputs.append(field)
        return inputs, target

    def for_schema(self, schema: Schema, request: Request) -> list[Field]:
        """The column for each of the schema's."""
        if not schema.named:
            others = [request.target, request.options.weight, *request.options.ignore, *request.keep]
            flags = named_among([field.name for field in self.all], others)
            inputs = [field for field, is_other in zip(self.all, flags, strict=True) if field.is_input and not is_other]
            if len(inputs) not in (len(schema), len(schema) + (self.get(request.target) is None)):
                raise InputError(f"The model has {len(schema):,} unnamed columns, but the file has {len(inputs):,}.")
            return inputs[: len(schema)]
        found = [self.all[position] for position in schema.positions_in([field.name for field in self.all])]
        return [self.need(field.name, "") for field in found]


def without_total_row(block: Block, request: Request) -> Block:
    """Drop the last row of a spreadsheet if it alone begins with Total, and does not have another row's class."""
    for field in block.fields if len(block) > 2 else []:
        cells = field.cells
        if field.declared is not None or field.typed_as or field is block.fields[-1]:
            break
        if not isinstance(cells, Texts):
            if np.isnan(cells[-1]):
                continue
            break
        if text := cells.spellings[cells.positions[-1]]:
            if (
                _TOTAL.fullmatch(text)
                and _ends_alone(cells)
                and _ends_alone((Fields(block).get(request.target) or block.fields[-1]).texts)
            ):
                request.remark(f"Left out the last row, which begins with {quoted(text.strip())}")
                return evolve(block, fields=[field.head(len(block) - 1) for field in block.fields])
            break
    return block


def _ends_alone(cells: Texts) -> bool:
    return bool(cells.counts[cells.positions[-1]] == 1 or not (cells.spellings[cells.positions[-1]] or "").strip())


def _is_empty(field: Field) -> bool:
    if isinstance(field.cells, Texts):
        return not any(spelling and spelling.strip() for spelling in field.cells.spellings)
    return bool(np.isnan(field.cells).all())


def _is_row_index(field: Field) -> bool:
    """Whether a first column is the row numbers or names that pandas and R write under an empty name."""
    if field.declared is not None or not (field.nameless or field.name == "Unnamed: 0"):
        return False
    texts = field.texts
    spellings = [spelling or "" for spelling in texts.spellings]
    return all(map(str.isdecimal, spellings)) or (len(spellings) == len(texts) and "." not in "".join(spellings))
