"""The symmetry method, which finds the eyes with no training, after Hou, Peng and Li.

`locate` runs the paper's seven steps, a module each: `gradients`, `edges`, `pca`, `mirror`, `radial`, `track` and
`normalise`. The safeguards that the paper lacks are in `head`, `axes`, `likeness` and `choice`.
"""
