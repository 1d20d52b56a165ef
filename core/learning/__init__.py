"""Turning labels into models, and judging both."""
