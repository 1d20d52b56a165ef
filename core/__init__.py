"""Everything that works without a display. Nothing here imports Qt or `gui`."""
