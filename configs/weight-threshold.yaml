# Each round trains only on the heaviest rows, those that hold this percentage of the weight.
datasets: [sample:breast-cancer, sample:esl-10-2]

models:
  trees:
    type: adaboost_m1
    n_estimators: 100
    estimator: {type: tree, max_depth: 3}
    grid: {weight_threshold: [100, 99, 90, 70]}

evaluation:
  metrics: [accuracy, fit_time]
