"""Reading and writing label files.

`supported/` has a module for each format, and `registry` lists them. The other modules are what the formats share: a
reader takes a `Source` and fills a `LabelBuilder`, and a writer takes an `Output`.
"""
