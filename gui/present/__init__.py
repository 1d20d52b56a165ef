"""Present: the stages on a full screen, for a photograph or a live source. Nothing here can change a label."""
