"""The class column of a data set."""

import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from attrs import field, frozen

from ensemble.core.arrays import Array, Floats, Ints
from ensemble.core.errors import InputError, quoted, warn
from ensemble.core.text import counted
from ensemble.data.limits import MAX_CLASSES, check_limit
from ensemble.data.matching import ALWAYS_MISSING, UNKNOWN, Matcher, is_missing, respellings, spelling
from ensemble.data.notes import example_of, examples_of_respelling, note_look_alikes


def _as_codes(codes: Any) -> Ints:
    return np.require(codes, np.int32, ["C", "W"])


@frozen(eq=False, repr=False)
class Labels:
    """Each row's position in `classes`, or -1 where its class is missing. `np.asarray` gives the labels."""

    codes: Ints = field(converter=_as_codes)
    classes: Array = field(converter=np.asarray)
    name: str = "class"

    def __attrs_post_init__(self) -> None:
        check_limit("classes", len(self.classes), MAX_CLASSES, f"Is {quoted(self.name)} really the class column?")
        if len(self.codes) and not UNKNOWN <= self.codes.min() <= self.codes.max() < len(self.classes):
            raise InputError("Class codes must be positions in `classes`, or -1.")

    def take(self, rows: Any) -> Labels:
        return Labels(self.codes[rows], self.classes, self.name)

    def codes_in(self, classes: Array) -> Ints:
        """Each row's position in other `classes`, or -1 where they lack its class."""
        if classes is self.classes:
            return self.codes
        matcher = matcher_of(classes)
        recode = [matcher.position(spelling(label)) for label in self.classes.tolist()]
        return np.array([*recode, UNKNOWN], dtype=np.int32)[self.codes]

    def extending(self, classes: Array) -> Labels:
        """These rows under a model's classes. Those that it lacks come after its own, so their rows count as errors."""
        codes = self.codes_in(classes)
        if not (is_new := (codes == UNKNOWN) & (self.codes != UNKNOWN)).any():
            return Labels(codes, classes, self.name)
        new, positions = np.unique(self.codes[is_new], return_inverse=True)
        codes[is_new] = len(classes) + positions
        return Labels(codes, np.array([*classes.tolist(), *self.classes[new].tolist()], dtype=object), self.name)

    def matched_to(self, classes: Array) -> Labels:
        """As `extending`, with a note on the classes that the model lacks, or an error if it lacks all."""
        matched = self.extending(classes)
        if len(new := matched.classes[len(classes) :]):
            counts = matched.class_counts()
            unseen = Counter(dict(zip(map(spelling, new.tolist()), counts[len(classes) :].tolist(), strict=True)))
            example, rows = example_of(unseen, matcher_of(classes)), counted(unseen.total(), "row")
            if not counts[: len(classes)].any():
                advice = "Check their spelling, and how the rows were divided."
                raise InputError(f"No row to test has a class seen in training: they have {example}. {advice}")
            warn(f"{rows} with a class never seen in training, such as {example}, count as errors.")
        return matched

    def among(self, classes: Array) -> Labels:
        """These rows under other `classes`. A row whose class they lack has none."""
        return Labels(self.codes_in(classes), classes, self.name)

    def class_counts(self) -> Ints:
        """The number of rows in each class."""
        return np.bincount(self.codes + 1, minlength=len(self.classes) + 1)[1:]

    def class_weights(self, weight: Floats) -> Floats:
        """The total weight of each class."""
        return np.bincount(np.add(self.codes, 1, dtype=np.intp), weight, len(self.classes) + 1)[1:].astype(np.float64)

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    def tolist(self) -> list[Any]:
        return list(np.asarray(self).tolist())

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple):  # As scikit-learn slices. Its scorers need the sorted classes that an array gets.
            return np.asarray(self)[key]
        return self.take([key]).tolist()[0] if isinstance(key, int | np.integer) else self.take(key)

    def __eq__(self, other: object) -> Any:
        return np.asarray(self) == other

    def __ne__(self, other: object) -> Any:
        return np.asarray(self) != other

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        whole = not (self.codes == UNKNOWN).any()
        classes = self.classes if whole else np.array([*self.classes.tolist(), None], dtype=object)
        return np.asarray(classes[self.codes], dtype=dtype)

    def __repr__(self) -> str:
        return f"<Labels {self.name!r}: {len(self):,} rows, {len(self.classes):,} classes>"


def matcher_of(classes: Array) -> Matcher:
    return Matcher([spelling(label) for label in classes.tolist()])


def as_labels(y: Any) -> Labels:
    """Encode any sequence of labels, with the classes sorted. None, NaN, `?` and empty text are missing."""
    if isinstance(y, Labels):
        return y
    labels = _as_vector(y)
    if labels.dtype == object:
        return _encode_objects(labels.tolist())
    if labels.dtype.kind in "iu" and len(labels) and 0 <= labels.min() <= labels.max() < MAX_CLASSES:
        present = np.bincount(labels.astype(np.intp, copy=False)) > 0  # Counting is far quicker than sorting.
        return Labels(np.cumsum(present, dtype=np.int32)[labels] - 1, np.flatnonzero(present).astype(labels.dtype))
    classes = np.unique(labels)
    if classes.dtype.kind == "f":
        classes = _whole_numbers(classes[~np.isnan(classes)])
    codes = np.searchsorted(classes, labels)
    codes[codes == len(classes)] = UNKNOWN
    found = Labels(codes, classes)
    if classes.dtype.kind in "STU" and any(absent := [_is_absent(label) for label in classes.tolist()]):
        return found.among(np.delete(classes, absent))
    return found


def as_training_labels(y: Any) -> Labels:
    """As `as_labels`, with each class in its commonest spelling."""
    labels = as_labels(y)
    if labels is y or labels.classes.dtype.kind not in "OSTU":
        return labels
    texts = list(map(spelling, labels.classes.tolist()))
    respelled = respellings(dict(zip(texts, labels.class_counts().tolist(), strict=True)))
    kept = [text for text in texts if text not in respelled]
    note_look_alikes(labels.name, kept)
    if not respelled:
        return labels
    changes = examples_of_respelling(respelled)
    warn(f"y spells a class in several ways, so it reads {changes}. Spell them alike for metrics to agree.")
    recode = np.array([*(kept.index(respelled.get(text, text)) for text in texts), UNKNOWN])
    return Labels(recode[labels.codes], labels.classes[[text not in respelled for text in texts]])


def check_length(y: Labels, n_rows: int) -> None:
    if len(y) != n_rows:
        raise InputError(f"X has {n_rows:,} rows but y has {len(y):,}. They must match.")


def _as_vector(y: Any) -> Array:
    if y is None:
        raise InputError("Fitting requires y to be passed, but the target y is None.")
    labels = np.array(_listed(y), dtype=object) if _has_nulls(y) else np.asarray(y)
    if labels.dtype.kind == "U" and isinstance(y, list | tuple) and "nan" in labels:
        labels = np.array(y, dtype=object)  # NumPy has turned a missing label into text.
    if labels.ndim == 2 and labels.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected. Pass y.ravel()."
        category = getattr(sys.modules.get("sklearn.exceptions"), "DataConversionWarning", UserWarning)
        warn(message, category)
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise InputError(f"y should be a 1d array with one label a row, but has the shape {labels.shape}.")
    if labels.dtype.kind == "c":
        raise InputError("Complex data not supported. Labels are text, whole numbers or booleans.")
    return labels


def _has_nulls(y: Any) -> bool:
    """NumPy would turn these into some label, or turn the whole numbers beside them into floats."""
    pandas, arrow, polars = (
        getattr(y, "hasnans", False),
        hasattr(y, "chunks") or hasattr(y, "buffers"),
        hasattr(y, "has_nulls"),
    )
    return bool(pandas or (arrow and y.null_count) or (polars and y.has_nulls()) or isinstance(y, np.ma.MaskedArray))


def _listed(y: Any) -> list[Any]:
    return list(next(getattr(y, name) for name in ("to_pylist", "to_list", "tolist") if hasattr(y, name))())


def _encode_objects(labels: list[Any]) -> Labels:
    distinct = [label for label in set(labels) if not _is_absent(label)]
    try:
        distinct.sort()
    except TypeError:
        if not any(isinstance(label, str | bytes) for label in distinct):
            raise InputError("Unknown label type: y mixes values that have no order. Use text or numbers.") from None
        return _encode_objects([None if is_missing(label) else spelling(label) for label in labels])
    classes = np.array(distinct, dtype=object if distinct and isinstance(distinct[0], str) else None)
    position = {label: code for code, label in enumerate(distinct)}
    codes = np.array([position.get(label, UNKNOWN) for label in labels], dtype=np.int32)
    return Labels(codes, _whole_numbers(classes) if classes.dtype.kind == "f" else classes)


def _whole_numbers(classes: Floats) -> Floats:
    if len(odd := classes[np.isinf(classes) | (classes != np.floor(classes))]):
        raise InputError(
            f"Unknown label type: the target looks continuous (it holds {odd[0]:g}). "
            "A classifier needs classes: choose another column, or cut this one into ranges."
        )
    return classes


def _is_absent(label: Any) -> bool:
    return spelling(label).strip() in ALWAYS_MISSING if isinstance(label, str | bytes) else is_missing(label)
