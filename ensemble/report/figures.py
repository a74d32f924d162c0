"""Plots as pictures for the page."""

import base64
import io
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import matplotlib
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "svg.fonttype": "none",
    "svg.hashsalt": "ensemble",
    "text.usetex": False,
}
_WIDTH, _HEIGHT = 4.6, 3.1
_INCHES_PER_LETTER = 0.072


class Picture(NamedTuple):
    title: str
    source: str
    """A data URI. As an image, an SVG can run nothing, whatever text it holds."""


def picture(plot: Callable[..., Any], *subjects: Any, height: float = _HEIGHT, **options: Any) -> Picture:
    """Margins are set from the labels' lengths, since matplotlib's layout engines would double the time."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):  # The browser has the glyphs we lack.
        figure = Figure((_WIDTH, height))
        ax = plot(*subjects, ax=figure.add_subplot(), **options)
        if (
            plot.__name__ != "plot_regions" and ax.get_legend()
        ):  # The page has one legend for all of a data set's plots.
            ax.get_legend().remove()
        left = 0.2 + 0.25 * bool(ax.get_ylabel()) + _INCHES_PER_LETTER * _longest(ax.get_yticklabels())
        slanted = [label for label in ax.get_xticklabels() if label.get_rotation()]
        bottom = 0.5 + 0.6 * _INCHES_PER_LETTER * _longest(slanted)
        figure.subplots_adjust(min(left / _WIDTH, 0.6), bottom / height, 0.96, 1 - 0.3 / height)
        svg = io.BytesIO()
        FigureCanvasSVG(figure).print_svg(svg, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return Picture(ax.get_title(), "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode())


def _longest(labels: list[Any]) -> int:
    return max((len(label.get_text()) for label in labels), default=0)
