"""Aligning a face to a template."""
