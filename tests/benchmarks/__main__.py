"""python -m tests.benchmarks [SECTION ...]: time Ensemble beside its peers, and print Markdown tables."""

import sys

from tests.benchmarks import commands, fitting, labels, threads, using

SECTIONS = {
    section.__name__: section
    for section in (
        *(fitting.stumps, fitting.trees, fitting.small, fitting.classes, fitting.real),
        *(fitting.paths, fitting.others, fitting.scaling, threads.crowding, labels.many_labels),
        *(using.predicting, using.reading, using.memory, using.everything_else),
        *(commands.start_up, commands.weka, commands.experiment),
    )
}

if unknown := set(sys.argv[1:]) - SECTIONS.keys():
    sys.exit(f"There is no section {unknown.pop()}. Choose from {', '.join(SECTIONS)}.")
for name in sys.argv[1:] or SECTIONS:
    SECTIONS[name]()
