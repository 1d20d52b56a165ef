"""What training learns from: the usable labels, face crops, face-free images and their augmentation."""
