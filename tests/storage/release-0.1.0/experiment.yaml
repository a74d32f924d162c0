datasets: [sample:iris, sample:penguins]
models:
  stump: {type: stump}
  bayes: {type: naive_bayes}
  boosted: {type: samme, n_estimators: 5, estimator: {type: tree, max_depth: 2}}
evaluation: {folds: 3, metrics: [accuracy, log_loss], predictions: true}
