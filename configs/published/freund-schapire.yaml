# Table 2 of Freund and Schapire, "Experiments with a New Boosting Algorithm" (1996).
# Run with UCI set to a folder of these ARFF files: UCI=path/to/folder ensemble run freund-schapire.yaml
datasets: [$UCI/iris.arff, $UCI/sonar.arff, $UCI/glass.arff, $UCI/ionosphere.arff, $UCI/vehicle.arff, $UCI/segment.arff]

models:
  stump: &stump {type: stump, criterion: error}   # their FindAttrTest
  boosted-stumps: {type: adaboost_m1, n_estimators: 100, estimator: *stump}
  bagged-stumps: {type: bagging, n_estimators: 100, voting: hard, estimator: *stump}
  tree: &tree {type: tree, max_depth: null, criterion: entropy, min_samples_leaf: 2}   # not C4.5: it does not prune
  boosted-trees: {type: adaboost_m1, n_estimators: 100, resample: true, estimator: *tree}
  bagged-trees: {type: bagging, n_estimators: 100, voting: hard, estimator: *tree}

evaluation: {folds: 10, repeats: 10, metrics: [error], baseline: tree}
