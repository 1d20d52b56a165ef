"""People's labels: what they are, how they are edited and undone, and how they are kept safe."""
