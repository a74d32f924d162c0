"""What every model builds on: the protocol, the estimator interface, `Model`, and the adapter for foreign learners."""
