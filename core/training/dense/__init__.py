"""Learning any scheme from a few labelled faces."""
