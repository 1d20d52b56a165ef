"""Widgets, the theme and preferences that every view shares."""
