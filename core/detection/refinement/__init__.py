"""Regression from gradient histograms to a better shape, each point's likely error, and face or not."""
