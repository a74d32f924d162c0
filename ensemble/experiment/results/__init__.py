"""What an experiment found: scores, comparisons, tables and output files."""
