"""Which of a file's columns are the inputs, the class and the weight, and which rows are data."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
from attrs import evolve

from ensemble.core.errors import InputError, quoted, suggestion
from ensemble.data.readers.block import Block, Field, Texts
from ensemble.data.readers.request import Request, folded
from ensemble.data.schema import Schema

_TOTAL = re.compile(r"\s*(grand )?(totals?|sum):?\s*", re.IGNORECASE)


class Fields:
    """A block's columns by name. Case and spacing count only where they tell two apart."""

    def __init__(self, block: Block) -> None:
        self.all = block.fields
        self._exact = {field.name: field for field in self.all}
        self._repeats = Counter(field.name for field in self.all)
        loose = Counter(map(folded, self._exact))
        self._loose = {folded(name): field for name, field in self._exact.items() if loose[folded(name)] == 1}

    def get(self, name: str | None) -> Field | None:
        field = None if name is None else self._exact.get(name) or self._loose.get(folded(name))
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
        used = [field for field in self.all if field.name not in unused and not (field.nameless and _is_empty(field))]
        if options.target is None and not used:
            raise InputError("No column is left to be the class.")
        target = self.need(used[-1].name if options.target is None else options.target, "target")
        if target.name in unused:
            raise InputError(f"{quoted(target.name)} is the `target`, so it cannot be ignored or be the weight too.")
        has_header = not all(field.nameless for field in self.all)
        index = used[0] if has_header and _is_row_index(used[0]) and used[0].name not in options.nominal else None
        return [field for field in used if field is not target and field is not index], target

    def for_schema(self, schema: Schema, request: Request) -> list[Field]:
        """The column for each of the schema's."""
        if not schema.named:
            others = {request.target, request.options.weight, *request.options.ignore, *request.keep}
            inputs = [field for field in self.all if field.name not in others]
            if len(inputs) not in (len(schema), len(schema) + (self.get(request.target) is None)):
                raise InputError(f"The model has {len(schema):,} unnamed columns, but the file has {len(inputs):,}.")
            return inputs[: len(schema)]
        # A column that is one input by its exact name cannot stand in for another.
        exact = set(schema.names)
        found = [(name, self.get(name)) for name in schema.names]
        renamed = {field.name: name for name, field in found if field is not None and field.name not in exact}
        positions = schema.positions_in(renamed.get(field.name, field.name) for field in self.all)
        return [self.all[position] for position in positions]


def without_total_row(block: Block, target: str | None) -> Block:
    """Drop the last row of a spreadsheet if it alone begins with Total, and does not have another row's class."""
    for field in block.fields if len(block) > 2 else []:
        cells = field.cells
        if field.declared is not None or field is block.fields[-1]:
            break
        if not isinstance(cells, Texts):
            if np.isnan(cells[-1]):
                continue
            break
        if text := cells.spellings[cells.positions[-1]]:
            if (
                _TOTAL.fullmatch(text)
                and _ends_alone(cells)
                and _ends_alone((Fields(block).get(target) or block.fields[-1]).texts)
            ):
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
