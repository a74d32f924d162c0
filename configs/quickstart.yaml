# Does boosting help? Three learners, alone and boosted, by 10-fold cross-validation on bundled data.
name: quickstart

datasets:
  - sample:penguins        # nominal columns and missing values
  - sample:iris
  - sample:breast-cancer

models:
  stump: {type: stump}
  boosted-stumps: {type: adaboost_m1, n_estimators: 50}
  boosted-trees: {type: adaboost_m1, n_estimators: 50, estimator: {type: tree, max_depth: 2}}
  boosted-bayes: {type: adaboost_m1, estimator: {type: naive_bayes}}

evaluation: {folds: 10, seed: 1, baseline: stump}
