"""An open folder of images, with its labels, models and settings."""
