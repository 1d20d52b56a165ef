"""A folder's labels as a data set: measuring, filtering, splitting, editing in bulk and comparing people's work."""
