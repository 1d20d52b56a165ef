"""Training the shipped 68-point network, which needs PyTorch."""
