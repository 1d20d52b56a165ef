"""The cascade paper's method: a bidirectional cascade of boosted Haar features."""
