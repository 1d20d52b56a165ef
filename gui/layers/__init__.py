"""What each stage of the pipeline computed, drawn over the image. Importing this package does not import Numba.

An `Experiment` traces a picture and gives a `DrawingCache`, which makes each `Layer` of `stages` into a `Drawing`.
`painting` puts drawings on any paint device, and `controls` has the widgets that choose among them.
"""
