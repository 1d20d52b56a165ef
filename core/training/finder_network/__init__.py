"""Training the convolutional face finder. It needs PyTorch, and nothing else in Faceloupe imports it."""
