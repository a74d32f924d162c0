"""From model format 1 to 2. Format 1 had one schema, one target, and a record and a distribution for every node."""

from typing import Any

import numpy as np

from ensemble.core.arrays import Array, Floats, Ints
from ensemble.core.random import JavaRandom
from ensemble.storage.arrays import DTYPES, ArrayStore
from ensemble.storage.encoding import Encoder
from ensemble.trees.leaf_values import LeafValues
from ensemble.trees.structure import LABEL_LIST, LABEL_MASK, MASK_BITS, NUMERIC_TEST, SPLIT, Tree

NODE = np.dtype(
    [
        ("threshold", "<f8"),  # NaN in a nominal test.
        ("column", "<u4"),
        ("left", "<u4"),  # The first child. A leaf points to itself.
        ("missing", "<u4"),  # The child for a missing value.
        ("prediction", "<u2"),
        ("saw_missing", "<u2"),
        ("labels_start", "<u4"),  # A nominal test sends labels[labels_start:labels_end] left.
        ("labels_end", "<u4"),
        ("label_mask", "<i8"),
        ("weight", "<f8"),
    ]
)


def migrate(document: dict[str, Any], arrays: bytearray) -> tuple[dict[str, Any], bytearray]:
    old, encoder = ArrayStore(arrays, DTYPES | {"node": NODE}), Encoder()

    def converted(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(converted, value))
        if not isinstance(value, dict):
            return value
        if "offset" in value:
            return encoder.learned(old.read(value))
        if "distribution" in value:
            nodes, distribution, labels = (old.read(value[name]) for name in ("nodes", "distribution", "labels"))
            return encoder.learned(migrate_tree(nodes, distribution, labels, value["depth"]))
        fields = {name: converted(one) for name, one in value.items()}
        if learned := fields.pop("learned", None):
            fields["learned"] = _renamed(learned) | {"schema_": 0, "target_": 0}
            fields["coded_arrays"] = document.get("coded_arrays", True)
        return fields

    added = {"plug_ins": [], "schemas": [document["schema"]], "targets": [{"kind": "classes", **document["classes"]}]}
    return document | added | {"model": converted(document["model"])}, encoder.arrays.content


def _renamed(learned: dict[str, Any]) -> dict[str, Any]:
    if "estimators_" in learned:
        learned["members_"] = learned.pop("estimators_")
    if "history_" in learned:
        drawn = [record["rows"] * record["draws"] for record in learned["history_"] if record["kept"]]
        learned |= {"sampler_states_": sampler_states(learned.pop("sampler_state_"), drawn), "trace_": []}
    return learned


def sampler_states(last: int, drawn: list[int]) -> list[int]:
    """A booster kept only its last member's. `drawn` has how many rows were drawn for each member."""
    states = [last]
    for count in reversed(drawn[1:]):
        (sampler := JavaRandom.at(states[-1])).rewind(count)
        states.append(sampler.state.item())
    return states[::-1]


def migrate_tree(nodes: Array, distribution: Floats, labels: Ints, depth: int) -> Tree:
    is_leaf = nodes["left"] == np.arange(len(nodes))
    in_order = np.flatnonzero(~is_leaf)[np.argsort(nodes["left"][~is_leaf])]
    numbers, tests, leaves = np.empty(len(nodes), np.int32), nodes[in_order], nodes[is_leaf]
    numbers[in_order], numbers[is_leaf] = np.arange(len(tests)), ~np.arange(len(leaves))
    splits = np.empty(len(tests), SPLIT)
    lists: list[int] = []
    splits["threshold"], splits["column"], splits["kind"] = tests["threshold"], tests["column"], NUMERIC_TEST
    splits["first_child"], splits["saw_missing"] = tests["left"], tests["saw_missing"]
    splits["missing"] = tests["missing"] - tests["left"]
    nominal = np.flatnonzero(np.isnan(tests["threshold"]))
    splits["kind"][nominal], splits["threshold"][nominal] = LABEL_MASK, tests["label_mask"][nominal]
    for split in nominal[labels[tests["labels_end"][nominal] - 1] >= MASK_BITS]:
        own = labels[tests["labels_start"][split] : tests["labels_end"][split]].tolist()
        splits["kind"][split], splits["threshold"][split] = LABEL_LIST, len(lists)
        lists += [len(own), *own]
    return Tree(
        nodes=numbers,
        splits=splits,
        labels=np.array(lists, np.int32),
        leaf_values=LeafValues.of(distribution[is_leaf]),
        leaf_weights=leaves["weight"].copy(),
        predictions=leaves["prediction"].astype(np.int32),
        total_weight=float(nodes["weight"][0]),
        depth=depth,
    )
