"""Errors, progress, the log, files and compiling: what every other package builds on."""
