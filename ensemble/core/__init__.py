"""What every other folder stands on: errors, text, files, parameters and random numbers."""
