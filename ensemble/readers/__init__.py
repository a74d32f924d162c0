"""Reading data files. Each format yields blocks of raw cells; one set of rules then gives the columns their types."""

from ensemble.readers.loading import Batch, load, load_test, read_batches

__all__ = ["Batch", "load", "load_test", "read_batches"]
