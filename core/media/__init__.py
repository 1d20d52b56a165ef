"""Finding, reading, writing and resampling images."""
