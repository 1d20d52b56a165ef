"""What a layer is drawn with, and how it is painted. Nothing here knows the stages of the pipeline."""
