"""Training models from labels, and testing each against the one before.

`run` is the way in. It makes a model with `scratch` or `adapting`, and tests it with `folds` and `comparison`. Both
ways of making a model use `learners`, which has a module for each part of a model, and those are fed by `data`.
"""
