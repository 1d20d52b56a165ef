"""The convolutional face finder: one network proposes boxes, and a second verifies each and places five points."""
