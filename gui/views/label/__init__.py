"""The Label view: one image, its faces, and a loupe for each landmark."""
