"""The data sets that `sample:NAME` stands for. CREDITS.md gives the origin and licence of each file."""

from collections.abc import Callable
from pathlib import Path

from attrs import frozen

from ensemble.core.errors import InputError, quoted, suggestion
from ensemble.data.dataset import Dataset
from ensemble.data.samples.generated import gaussian_quantiles, nested_spheres, toy

__all__ = ["SAMPLES", "Sample", "gaussian_quantiles", "nested_spheres"]

_FOLDER = Path(__file__).parent


@frozen
class Sample:
    description: str
    origin: Path | Callable[[], Dataset]


SAMPLES = {
    "penguins": Sample("344 penguins of 3 species; numeric, nominal and missing values", _FOLDER / "penguins.csv"),
    "iris": Sample("150 irises of 3 species; 4 measurements", _FOLDER / "iris.csv"),
    "wine": Sample("178 wines of 3 cultivars; 13 chemical measurements", _FOLDER / "wine.csv"),
    "breast-cancer": Sample("569 tumours, benign or malignant; 30 measurements", _FOLDER / "breast-cancer.csv"),
    "gaussian-quantiles": Sample(
        "900 points in the plane, in two overlaid sets of rings", lambda: gaussian_quantiles(1)
    ),
    "esl-10-2": Sample("2,000 points inside or outside a sphere in 10 dimensions", lambda: nested_spheres(2_000, 1)),
    "esl-10-2-test": Sample("10,000 more points like those of esl-10-2", lambda: nested_spheres(10_000, 2)),
    "toy": Sample("5 points that three boosted stumps separate", toy),
}


def sample_named(name: str) -> Sample:
    if name not in SAMPLES:
        raise InputError(f"There is no sample {quoted(name)}. {suggestion(name, SAMPLES)}")
    return SAMPLES[name]
