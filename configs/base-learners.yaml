# One booster over different base learners. Only the `estimator` line changes.
datasets: [sample:penguins, sample:breast-cancer]

models:
  stumps:
    type: samme
    estimator: {type: stump}
  trees:
    type: samme
    estimator: {type: tree, max_depth: 2}
  bayes:
    type: samme
    estimator: {type: naive_bayes}
  by-class-name:
    type: samme
    # Any class with fit and predict can be named this way, such as "sklearn.tree:ExtraTreeClassifier".
    estimator: {type: "ensemble:DecisionStump", criterion: gini}
