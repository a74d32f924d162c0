"""Arguments that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ensemble.core.errors import InputError
from ensemble.core.parameters import Parameter, parameters_of
from ensemble.data.options import ReadOptions

Data = Annotated[str, typer.Argument(metavar="DATA", help="An ARFF, CSV, TSV, Parquet or xlsx file, or sample:NAME.")]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file that `ensemble train` wrote.")]
Trust = Annotated[bool, typer.Option("--trust", help="Open a model that holds plug-ins. Such a file can run any code.")]
ModelSpec = Annotated[
    str, typer.Option("--model", metavar="SPEC", help="A type, inline YAML, a YAML file or a Weka string.")
]


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each of `ReadOptions`. It receives those that were set as `reading`."""
    declared = parameters_of(ReadOptions)

    @functools.wraps(command)
    def wrapped(**arguments: Any) -> None:
        reading = {name: value for name in declared if (value := arguments.pop(name)) not in (None, [], ())}
        for name in reading.keys() & {"ignore", "use", "nominal"}:
            reading[name] = split_names(reading[name])
        command(reading=reading, **arguments)

    own = [one for name, one in inspect.signature(command).parameters.items() if name != "reading"]
    signature = inspect.Signature([*own, *map(_option, declared.values())])
    vars(wrapped)["__signature__"] = signature
    wrapped.__annotations__ = {name: one.annotation for name, one in signature.parameters.items()}
    del vars(wrapped)["__wrapped__"]
    return wrapped


def _option(declared: Parameter) -> inspect.Parameter:
    kind: Any = list[str] if declared.item else next((k for k in (bool, int) if k in declared.kinds), str)
    annotation = Annotated[kind | None, typer.Option(help=declared.doc, show_default=False)]
    return inspect.Parameter(declared.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def split_names(values: list[str]) -> list[str]:
    """`--ignore a,b` names two columns. A backslash keeps a comma in a name."""
    return [name.replace("\0", ",").strip() for value in values for name in value.replace("\\,", "\0").split(",")]


def check_output(out: Path, *inputs: str | Path) -> None:
    """Refuse, before any work, a path that cannot be written or would replace an input."""
    if out.is_dir() or not out.absolute().parent.is_dir():
        raise InputError(
            f"{out}: " + ("This is a folder. Name a file." if out.is_dir() else "Its folder does not exist.")
        )
    if out.is_file() and any(Path(path).is_file() and out.samefile(path) for path in inputs):
        raise InputError(f"{out} is an input of this command, and would be lost. Write to another file.")
