"""A learner for each part of a model: the finder, the landmark cascades and the refiner; and what they share."""
