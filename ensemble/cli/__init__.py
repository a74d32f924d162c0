"""The `ensemble` command: arguments in, text out."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from ensemble.cli import experiments, models
from ensemble.cli.console import prepare_streams, tell, warnings_as_text
from ensemble.core.errors import EnsembleError, InputError, MissingExtraError
from ensemble.core.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _ensemble(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Boosting, bagging and experiments. Try: ensemble evaluate sample:penguins"""


for command in (experiments.run, experiments.check, experiments.init, experiments.list_types, experiments.schema):
    app.command(command.__name__.removesuffix("_types"))(command)
for model_command in (models.evaluate, models.train, models.predict, models.show, models.export):
    app.command()(model_command)


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0, with 2 for bad input, or with 1 for a failed run."""
    prepare_streams()
    if arguments is None:  # The process is ours. Searching its modules for garbage takes a fifth of a short command.
        gc.freeze()
        atexit.register(gc.freeze)
    try:
        with warnings_as_text():
            app(arguments, prog_name="ensemble")
    except (InputError, MissingExtraError) as error:
        _leave(str(error), 2)
    except EnsembleError as error:
        _leave(str(error), 1)
    except OSError as error:
        bad_path = isinstance(error, FileNotFoundError | IsADirectoryError | NotADirectoryError | PermissionError)
        advice = " If it is open in another program, close it." if isinstance(error, PermissionError) else ""
        _leave(f"{error.filename}: {error.strerror}.{advice}" if error.filename else str(error), 2 if bad_path else 1)
    except MemoryError:
        _leave("There is not enough memory. Use fewer rows, columns or members.", 1)
    except Exception as error:
        if os.environ.get("ENSEMBLE_TRACEBACK"):
            raise
        _leave(f"{type(error).__name__}: {error}\nSet ENSEMBLE_TRACEBACK=1 to see where it was raised.", 1)


def _leave(message: str, status: int) -> None:
    tell(f"Error: {message}")
    sys.exit(status)
