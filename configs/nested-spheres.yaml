# Example 10.2 of "The Elements of Statistical Learning": discrete against real-valued votes.
datasets:
  - {path: "sample:esl-10-2", test: "sample:esl-10-2-test"}

models:
  stump: {type: stump}
  discrete: {type: adaboost_m1, n_estimators: 400}
  real: {type: real_adaboost, n_estimators: 400}

evaluation: {metrics: [error, log_loss]}
