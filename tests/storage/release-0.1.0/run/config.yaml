name: experiment
datasets:
- path: sample:iris
  name: iris
- path: sample:penguins
  name: penguins
models:
  stump:
    type: stump
    criterion: entropy
  bayes:
    type: naive_bayes
  boosted:
    type: samme
    estimator:
      type: tree
      max_depth: 2
      criterion: gini
      min_samples_split: 2
      min_samples_leaf: 1
      max_features: null
      random_state: 1
    n_estimators: 5
    learning_rate: 1.0
    resample: false
    weight_threshold: 100
    class_weight: null
    stop_at_zero_training_error: false
    n_iter_no_change: null
    validation_fraction: 0.1
    warm_start: false
    trace: false
    random_state: 1
    n_jobs: -1
evaluation:
  folds: 3
  repeats: 1
  seed: 1
  metrics:
  - accuracy
  - log_loss
  baseline: stump
  alpha: 0.05
  predictions: true
