"""The second paper: a bidirectional cascade of boosted Haar features."""
