"""The cascade explorer: the path of one clicked window through the grid of sub-classifiers."""
