"""Errors, progress, files and compiling: what every other package builds on."""
