"""The label formats. Each is a module that defines `FORMAT`."""
