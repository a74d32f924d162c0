"""Learners that misbehave on purpose, for configs to name."""

import os
import signal
import time
from pathlib import Path

import numpy as np


class Majority:
    """Notes each fit in a file. It may be slow, and may fail when the row with x = 0 is not among its training rows."""

    def __init__(self, log=None, seconds=0, fails=None):
        self.log, self.seconds, self.fails = log, seconds, fails

    def fit(self, X, y):
        if self.log:
            with Path(self.log).open("a") as stream:
                print(os.getpid(), file=stream)
        time.sleep(self.seconds)
        if self.fails and 0 not in X[:, 0]:
            if self.fails == "crash":
                os.kill(os.getpid(), signal.SIGSEGV)
            if self.fails == "exit":
                os._exit(0)
            raise RuntimeError("no zero")
        labels, counts = np.unique(y, return_counts=True)
        self.label = labels[counts.argmax()]

    def predict(self, X):
        return [self.label] * len(X)
