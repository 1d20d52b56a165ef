"""Choosing and editing the folder's scheme, in a column beside the image."""
