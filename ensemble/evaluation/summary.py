"""An evaluation as text, laid out as Weka's users know it."""

import math
from typing import Any

from ensemble.core.text import aligned, printable

_HEADINGS = {
    "recall": "TP Rate",
    "fp_rate": "FP Rate",
    "precision": "Precision",
    "f_measure": "F-Measure",
    "mcc": "MCC",
    "roc_area": "ROC Area",
    "prc_area": "PRC Area",
}
_LARGEST_MATRIX = 60


def summary_of(result: Any) -> str:
    sections = {"Summary": _overall(result), "Detailed Accuracy By Class": _by_class(result)}
    if len(result.classes) <= _LARGEST_MATRIX:
        sections["Confusion Matrix"] = _confusion(result)
    text = "\n\n".join(f"=== {title} ===\n\n{body}" for title, body in sections.items())
    if any(map(math.isnan, result.weighted.values())):
        text += "\n\n? marks a figure that is undefined."
    return text


def _overall(result: Any) -> str:
    total, right = result.confusion.sum(), result.confusion.trace()
    rows = [
        ["Correctly Classified Instances", _count(right), _figure(100 * result.accuracy, "{:.4f} %")],
        ["Incorrectly Classified Instances", _count(total - right), _figure(100 * result.error, "{:.4f} %")],
        ["Kappa statistic", _figure(result.kappa, "{:.4f}"), ""],
        ["Mean absolute error", _figure(result.mae, "{:.4f}"), ""],
        ["Root mean squared error", _figure(result.rmse, "{:.4f}"), ""],
        ["Relative absolute error", _figure(100 * result.rae, "{:.4f} %"), ""],
        ["Root relative squared error", _figure(100 * result.rrse, "{:.4f} %"), ""],
        ["Log loss", _figure(result.log_loss, "{:.4f}"), ""],
        ["Total Number of Instances", _count(total), ""],
    ]
    if unknown := int((result.actual.codes < 0).sum()):
        rows.append(["Ignored Class Unknown Instances", str(unknown), ""])
    return aligned(rows)


def _by_class(result: Any) -> str:
    rows = [["Class", *_HEADINGS.values()]]
    for k, label in enumerate(result.classes):
        rows.append([label, *(_figure(result.per_class[name][k], "{:.3f}") for name in _HEADINGS)])
    return aligned([*rows, ["Weighted Avg.", *(_figure(result.weighted[name], "{:.3f}") for name in _HEADINGS)]])


def _confusion(result: Any) -> str:
    keys = [(chr(96 + k // 26) if k >= 26 else "") + chr(97 + k % 26) for k in range(len(result.classes))]
    lines = aligned([keys, *([_count(cell) for cell in row] for row in result.confusion)], left=0).splitlines()
    legend = [f" | {key} = {printable(label)}" for key, label in zip(keys, result.classes, strict=True)]
    return "\n".join(f"  {line}{note}" for line, note in zip(lines, ["   <-- classified as", *legend], strict=True))


def _count(weight: float) -> str:
    return f"{weight:.0f}" if float(weight).is_integer() else f"{weight:.6g}"


def _figure(value: float, form: str) -> str:
    return "?" if math.isnan(value) else form.format(value)
