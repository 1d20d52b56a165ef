"""Readers and writers of label formats. Each format is a module that defines `FORMAT`."""
