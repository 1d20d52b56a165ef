"""Measuring models against labels, and auditing labels with a model."""
