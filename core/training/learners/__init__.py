"""A learner for each part of a model: the face finder, the landmark cascades and the regressors."""
