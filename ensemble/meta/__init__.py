"""Models made of other models: boosting, bagging and voting."""
