"""One exact split search, one flat node format and one predictor, shared by the stump and the tree."""
