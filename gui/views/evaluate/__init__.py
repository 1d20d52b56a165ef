"""The Evaluate view: how well models place the confirmed faces."""
