"""The numeric side of naive Bayes."""
