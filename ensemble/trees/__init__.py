"""The tree engine: exact splits from histograms. docs/architecture.md has the algorithm.

`structure.py` is the fitted tree. `criteria/` scores a split, `split/` builds histograms and searches them,
`grow/` queues the nodes and partitions their rows, and `predict/` traverses fitted trees.
"""
