"""Following faces through a video: tracks, smoothing, corrections, and the frame most worth a look."""
