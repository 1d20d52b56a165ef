"""What each stage of the pipeline computed, drawn over the image. Nothing here imports Numba."""
