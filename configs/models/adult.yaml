# A model for the census data "adult": ensemble train adult.csv --model configs/models/adult.yaml --out adult.model
# Of five settings, this had the least error in 5-fold cross-validation on the standard training part.
type: real_adaboost
estimator: {type: tree, max_depth: 2}
n_estimators: 1000
learning_rate: 0.1
