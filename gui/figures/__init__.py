"""Figures, slides and animations of the stages. They need no window, and are drawn by the code that the window uses."""
