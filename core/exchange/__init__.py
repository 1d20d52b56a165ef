"""Importing labels into a folder, and exporting labels and crops from it."""
