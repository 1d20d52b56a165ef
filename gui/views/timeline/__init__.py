"""The timeline of a video, which the Label and Inspect views show under the picture."""
