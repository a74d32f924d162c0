# Two overlaid sets of rings. With two columns, the report draws the decision regions.
datasets: [sample:gaussian-quantiles]

models:
  tree: &tree {type: tree, max_depth: 2, min_samples_split: 20, min_samples_leaf: 5}
  boosted: {type: samme, n_estimators: 600, learning_rate: 0.7, estimator: *tree}
