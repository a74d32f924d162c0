"""A fitted model as an ONNX graph, for use without this package."""

import json
from typing import Any

import numpy as np

from ensemble.base.adapter import original
from ensemble.base.classifier import Classifier
from ensemble.base.model import Model
from ensemble.core.errors import InputError, import_extra
from ensemble.core.ties import TIE
from ensemble.core.version import __version__
from ensemble.data.matching import spelling
from ensemble.learners.grid_stump import GridStump
from ensemble.meta.combiner import Combiner
from ensemble.meta.ensemble import Ensemble
from ensemble.storage.onnx.trees import TreeAttributes
from ensemble.trees.leaf_values import LeafValues
from ensemble.trees.predict.packed import votes_by_tree
from ensemble.trees.structure import Tree


def to_onnx(model: Any) -> Any:
    """Return an `onnx.ModelProto` for a stump, a tree, or an ensemble of them, nested or not.

    Its input `X` is float64, with label positions in nominal columns and NaN for missing or unseen values.
    Its outputs are `label` and `probabilities`. The metadata lists the columns, their labels and the classes.
    """
    onnx = import_extra("onnx", "onnx")
    if not isinstance(model, Classifier):
        raise _refusal(model)
    model._require_fitted()
    if not len(model.schema_):
        raise InputError("The model has no input columns, so there is nothing to export.")
    graph, make = _Graph(onnx, len(model.classes_)), onnx.helper
    scores, probabilities = graph.model(model)
    labels = [spelling(label) if isinstance(label, bytes) else label for label in model.target_.classes.tolist()]
    classes = np.array(labels, dtype=object if isinstance(labels[0], str) else None)
    order = model.target_.in_sorted_order(np.arange(len(labels)))
    graph.add("Gather", graph.constant(classes), graph.best(scores), output="label")
    graph.add("Gather", probabilities, graph.constant(order), axis=1, output="probabilities")
    inputs = [make.make_tensor_value_info("X", onnx.TensorProto.DOUBLE, ["rows", len(model.schema_)])]
    outputs = [
        make.make_tensor_value_info("label", make.np_dtype_to_tensor_dtype(classes.dtype), ["rows"]),
        make.make_tensor_value_info("probabilities", onnx.TensorProto.DOUBLE, ["rows", len(labels)]),
    ]
    exported = make.make_model(
        make.make_graph(graph.nodes, type(model).__name__, inputs, outputs, graph.constants),
        opset_imports=[make.make_opsetid("", 21), make.make_opsetid("ai.onnx.ml", 5)],
        ir_version=10,
        producer_name="ensemble-workbench",
        producer_version=__version__,
    )
    columns = [{"name": column.name, "kind": column.kind, "labels": column.labels} for column in model.schema_.columns]
    make.set_model_props(exported, {"columns": json.dumps(columns), "classes": json.dumps(classes[order].tolist())})
    return exported


class _Graph:
    """Each method adds operators, and returns the name of their result."""

    def __init__(self, onnx: Any, n_classes: int) -> None:
        self._onnx, self._n_classes = onnx, n_classes
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: str, output: str | None = None, **attributes: Any) -> str:
        output = output or f"{operator}_{len(self.nodes)}"
        self.nodes.append(self._onnx.helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, value: Any) -> str:
        self.constants.append(self._onnx.numpy_helper.from_array(np.asarray(value), f"constant_{len(self.constants)}"))
        return str(self.constants[-1].name)

    def model(self, model: Model) -> tuple[str, str]:
        """The model's scores, and its probabilities."""
        native = model.as_native()
        if isinstance(native, Ensemble):
            scores = self._combiner(native.combiner_)
            return scores, self.add("Softmax", scores, axis=1) if native.combiner_.exponential else scores
        if native is not None and (tree := native.as_tree()) is not None:
            probabilities = self._trees([tree], tree.leaf_values)
        elif type(native) is GridStump:
            probabilities = self._grid_stump(native)
        else:
            raise _refusal(original(model))
        return probabilities, probabilities

    def best(self, scores: str) -> str:
        """The first class that ties with the best."""
        bar = self.add("Sub", self.add("ReduceMax", scores, self.constant([1])), self.constant(TIE))
        tied = self.add("Cast", self.add("GreaterOrEqual", scores, bar), to=self._onnx.TensorProto.FLOAT)
        return self.add("ArgMax", tied, axis=1, keepdims=0)

    def _combiner(self, combiner: Combiner) -> str:
        voting = combiner.voting
        if combiner.trees is not None:
            return self._trees(combiner.trees, combiner.leaf_votes())
        votes = []
        for member, weight in zip(combiner.members, combiner.weights, strict=True):
            scores, vote = self.model(member)
            if voting.kind == "hard":
                vote = self.add("Gather", self.constant(np.eye(self._n_classes)), self.best(scores))
            elif voting.kind == "log":  # Uncentred, which changes neither the best class nor the softmax.
                vote = self.add("Log", self.add("Add", vote, self.constant(voting.smoothing)))
            votes.append(self.add("Mul", vote, self.constant(weight)))
        return self.add("Sum", *votes)

    def _trees(self, voters: list[Tree], votes: LeafValues) -> str:
        trees = TreeAttributes()
        for tree, own in zip(voters, votes_by_tree(voters, votes), strict=True):
            trees.add(tree, own)
        as_tensor = self._onnx.numpy_helper.from_array
        attributes = {
            name: as_tensor(one) if isinstance(one, np.ndarray) else one for name, one in trees.finished().items()
        }
        return self.add("TreeEnsemble", "X", domain="ai.onnx.ml", n_targets=self._n_classes, **attributes)

    def _grid_stump(self, stump: GridStump) -> str:
        values = self.add("Gather", "X", self.constant([stump.column_]), axis=1)
        test = "Equal" if stump.column_ in stump.schema_.nominal else "LessOrEqual"
        passing, failing, missing = map(self.constant, np.eye(self._n_classes)[stump.branch_classes_])
        known = self.add("Where", self.add(test, values, self.constant(stump.threshold_)), passing, failing)
        return self.add("Where", self.add("IsNaN", values), missing, known)


def _refusal(model: Any) -> InputError:
    return InputError(
        f"ONNX export covers stumps, trees and ensembles of them, and this model has a {type(model).__name__}."
    )
