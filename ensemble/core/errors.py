"""The errors and warnings that users are meant to read."""

import difflib
import importlib
import inspect
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any


class EnsembleError(Exception):
    """A failure whose message is enough: the command line prints it without a traceback."""


class InputError(EnsembleError, ValueError):
    """A file, config, parameter or array that cannot be used. The message says where, and what to do."""


class InputTypeError(InputError, TypeError):
    """An object of a kind that cannot be used."""


class MissingExtraError(EnsembleError, ImportError):
    """An optional library is not installed."""


class BoostingWarning(UserWarning):
    """Boosting never got started, or did harm."""


class DataWarning(UserWarning):
    """The data can be understood in two ways, or may mislead a model. The commands print these as notes."""


def warn(message: str, category: type[Warning] = DataWarning) -> None:
    """Warn at the user's own line, however deep in the package the cause was found."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("ensemble."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def gathered_notes() -> Iterator[list[str]]:
    """Keep the text of each `DataWarning` in a list, in place of showing it."""
    notes: list[str] = []
    with warnings.catch_warnings(action="always", category=DataWarning):
        show = warnings.showwarning

        def gather(message: Warning | str, category: type[Warning], *where: Any, **more: Any) -> None:
            if not issubclass(category, DataWarning):
                show(message, category, *where, **more)
            elif str(message) not in notes:
                notes.append(str(message))

        warnings.showwarning = gather
        yield notes


def located(source: object, line: int | None, problem: str) -> InputError:
    """Return an error that begins `file:line:`, the form that editors and terminals link."""
    return InputError(f"{source}: {problem}" if line is None else f"{source}:{line}: {problem}")


def quoted(value: object) -> str:
    """Quote a user's value for a message, cut to a readable length."""
    text = repr(str(value) if isinstance(value, str) else value)
    return text if len(text) <= 80 else f"{text[:76]}...{text[-1]}"


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Return a sentence that offers the nearest of `choices`, or else lists the first few."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := difflib.get_close_matches(word.casefold()[:100], by_folded, n=1):
        return f"Did you mean {quoted(by_folded[nearest[0]])}?"
    names = [quoted(choice) for choice in list(by_folded.values())[:13]]
    if not names:
        return "There is nothing to choose from."
    return f"Choose from {', '.join(names[:12])}{', ...' if len(names) > 12 else '.'}"


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a library that only the given extra installs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{module} is not installed. It comes with the `{extra}` extra: in a checkout of Ensemble, run "
            f'pip install ".[{extra}]", or else pip install "ensemble-workbench[{extra}] @ git+URL"'
        ) from error
