"""What every other folder stands on: the protocol, parameters, errors, compilation and random numbers."""
