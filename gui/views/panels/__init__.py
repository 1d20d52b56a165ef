"""Parts of the window that show the session: the image list, the status bar and the like."""
