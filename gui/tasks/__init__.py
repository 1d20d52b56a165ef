"""Running work off the UI thread."""
