"""Finding a node's best split: histograms, a bound for each bin, and a scan of the bins that are not pruned."""
