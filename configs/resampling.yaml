# A learner can be given the row weights, or a sample drawn under them by Walker's alias method.
datasets: [sample:wine, sample:breast-cancer, sample:esl-10-2]

models:
  reweighting: {type: adaboost_m1, n_estimators: 100}
  resampling: {type: adaboost_m1, n_estimators: 100, resample: true}
  as-in-weka: {weka: "AdaBoostM1 -Q -I 100 -W DecisionStump"}   # the same model again

evaluation: {repeats: 3}
