"""Running a function over many images, on several cores or on a cluster."""
