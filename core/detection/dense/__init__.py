"""68 points from a convolutional network, and any other scheme as learnt from them."""
