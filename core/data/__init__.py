"""Landmark schemes, faces, boxes and their geometry."""
