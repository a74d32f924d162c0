# Schapire, Freund, Bartlett and Lee, "Boosting the Margin" (1998): 16,000 rows to train on and 4,000 to test on.
# Run with UCI set to a folder that has letter.arff: UCI=path/to/folder ensemble run letter.yaml
datasets: [$UCI/letter.arff]

models:
  boosted:
    type: adaboost_m1
    estimator: {type: tree, max_depth: null, criterion: entropy, min_samples_leaf: 2}
    grid: {n_estimators: [5, 100, 1000]}   # one fit serves all three

evaluation: {split: 80, repeats: 3, metrics: [error]}
