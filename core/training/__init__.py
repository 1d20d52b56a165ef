"""Training models from labels, and testing each against the one before."""
