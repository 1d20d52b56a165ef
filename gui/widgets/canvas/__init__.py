"""Showing an image, with zoom and pan, and drawing over it in image coordinates."""
