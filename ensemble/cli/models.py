"""Commands about one model."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from ensemble.base.classifier import Classifier
from ensemble.base.model import Model
from ensemble.base.training import train_on
from ensemble.cli.arguments import Data, ModelFile, ModelSpec, Trust, check_output, split_names, with_reading_options
from ensemble.cli.console import say, tell
from ensemble.cli.predicting import write_predictions
from ensemble.cli.showing import model_text
from ensemble.core.errors import InputError
from ensemble.core.files import replacing
from ensemble.core.text import counted
from ensemble.data.notes import unseen_cells
from ensemble.data.options import ReadOptions
from ensemble.data.profile import profile_of, schema_lines
from ensemble.evaluation import validation
from ensemble.experiment.config.parsing import read_spec
from ensemble.readers import load, load_test
from ensemble.registry.specs import build
from ensemble.registry.types import search_for_plug_ins
from ensemble.storage.model_file import Reading, is_model_file, load_model, save_model
from ensemble.storage.onnx.graph import to_onnx


@with_reading_options
def evaluate(
    data: Data,
    reading: dict[str, Any],
    spec: ModelSpec = "default",
    test: Annotated[str | None, typer.Option(metavar="FILE", help="Test on this file, in place of folds.")] = None,
    folds: Annotated[int, typer.Option(help="The number of stratified folds.")] = 10,
    seed: Annotated[int, typer.Option(help="The seed of the folds.")] = 1,
) -> None:
    """Cross-validate one model, and print Weka's summary."""
    model, training = build(read_spec(spec)), load(data, **reading)
    say(profile_of(training) + "\n")
    if test is None:
        result, method = (
            validation.cross_validate(model, training, folds, seed),
            f"{folds}-fold cross-validation, seed {seed}",
        )
    else:
        tested, unseen = load_test(test, training, ReadOptions(**reading))
        result = validation.evaluate(model, training, tested)
        method = f"Tested on {test}: {counted(len(tested), 'row')}, {unseen_cells(sum(unseen.values()))}"
        method = "\n".join([method, *tested.remarks])
    say(f"{model!r}\n{method}\n\n{result}")


@with_reading_options
def train(
    data: Data,
    reading: dict[str, Any],
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    spec: ModelSpec = "default",
) -> None:
    """Fit a model on all the rows, and save it."""
    model = build(read_spec(spec))
    check_output(out, data, spec)
    if out.is_file() and out.stat().st_size and not is_model_file(out):
        raise InputError(f"{out} exists and is not a model file, so it would be lost. Write to another file.")
    training = load(data, **reading)
    say(profile_of(training) + "\n")
    model = (
        model.fit(training.X, training.y, training.weights) if isinstance(model, Model) else train_on(model, training)
    )
    save_model(model, out, Reading(training.reading, training.y.name))
    say(f"Saved {model!r} to {out}")


@with_reading_options
def predict(
    model_file: ModelFile,
    data: Data,
    reading: dict[str, Any],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write here, in place of standard output.")] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Copy a column, such as an id, to the output.")
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Add each row's three main reasons.")] = False,
    trust: Trust = False,
) -> None:
    """Write a prediction and the class probabilities for each row, as CSV."""
    if out is not None:
        check_output(out, model_file, data)
        if is_model_file(out) or out.suffix.lower() in (".xlsx", ".xls", ".parquet", ".arff", ".gz", ".yaml"):
            raise InputError(f"{out}: Predictions are CSV, and this names another kind of file. End the name in .csv.")
    model = _opened(model_file, trust)
    with replacing(out) if out else nullcontext(sys.stdout.buffer) as stream:
        done = write_predictions(model, data, ReadOptions(**reading), stream, split_names(keep or []), explain)
        stream.flush()
    tell("\n".join([*schema_lines(model.schema_), *done.remarks]))
    tell(f"Predicted {counted(done.rows, 'row')}: {counted(done.missing, 'missing cell')}, {unseen_cells(done.unseen)}")


@with_reading_options
def show(
    path: Annotated[str, typer.Argument(metavar="MODEL-or-DATA")], reading: dict[str, Any], trust: Trust = False
) -> None:
    """Describe a saved model, or how a data file is understood."""
    is_model = is_model_file(path) or path.lower().endswith((".joblib", ".pkl", ".pickle"))
    say(model_text(_opened(Path(path), trust)) if is_model else profile_of(load(path, **reading), full=True))


def export(
    model_file: ModelFile,
    onnx: Annotated[Path, typer.Option(metavar="FILE", help="The ONNX file to write.")],
    trust: Trust = False,
) -> None:
    """Export a model of stumps or trees, for use without Ensemble."""
    check_output(onnx, model_file)
    if onnx.is_file() and onnx.stat().st_size and onnx.suffix.lower() != ".onnx":
        raise InputError(f"{onnx} exists and is not an .onnx file, so it would be lost. Write to another file.")
    exported = to_onnx(model := _opened(model_file, trust))
    with replacing(onnx) as stream:
        stream.write(exported.SerializeToString())
    say("\n".join(schema_lines(model.schema_)))
    say(f"Wrote {onnx}. Its input X has a float64 for each column; its metadata gives their order and label codes.")


def _opened(path: Path, trust: bool) -> Classifier:
    if trust:
        search_for_plug_ins(path.absolute().parent)
    if not isinstance(model := load_model(path, trusted=trust), Classifier):
        raise InputError(
            f"{path} holds a {type(model).__name__}, which is not one of Ensemble's models. Use it in Python."
        )
    return model
