"""Finding faces and placing their landmarks: the pipeline, its stages and the model that they use."""
