"""Pickling plug-ins. Our own objects inside one are saved apart, as data, so that a later release can migrate them."""

import io
import pickle
from collections.abc import Callable
from typing import Any

from ensemble.core.errors import InputError, quoted


class PlugInError(InputError):
    """The file may be sound, but its plug-in is not to be had."""


def pickle_plug_in(plug_in: Any, is_ours: Callable[[Any], bool]) -> tuple[bytes, list[Any]]:
    """Return the pickle, and the objects that it refers to by position."""
    parts: dict[int, tuple[int, Any]] = {}

    class Pickler(pickle.Pickler):
        def persistent_id(self, found: Any) -> int | None:
            return parts.setdefault(id(found), (len(parts), found))[0] if is_ours(found) else None

    try:
        Pickler(stream := io.BytesIO(), protocol=5).dump(plug_in)
    except Exception as error:  # Pickling runs the plug-in's code, which may raise anything.
        advice = "Define it at the top level of a module, and keep no open file or lambda in it."
        raise InputError(f"The plug-in {type(plug_in).__name__} cannot be pickled: {error}. {advice}") from error
    return stream.getvalue(), [part for _, part in parts.values()]


def unpickle_plug_in(pickled: bytes, parts: list[Any]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, position: int) -> Any:
            return parts[position]

        def find_class(self, module: str, name: str) -> Any:
            return imported(super().find_class, module, name)

    return Unpickler(io.BytesIO(pickled)).load()


def imported(find_class: Callable[[str, str], Any], module: str, name: str) -> Any:
    try:
        return find_class(module, name)
    except Exception as error:  # So does importing.
        advice = (
            "Define it before loading." if module == "__main__" else "Install it, or work in the folder that has it."
        )
        problem = f"The model needs {quoted(f'{module}:{name}')}, which cannot be imported"
        raise PlugInError(f"{problem} ({type(error).__name__}: {error}). {advice}") from error
