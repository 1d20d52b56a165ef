"""The one rule for all that Faceloupe writes at a path that a person gave.

An output replaces only an earlier output of the same command whose content is unchanged. Anything else takes
`overwrite`, and not even that touches a folder's labels, a source image or one of the command's inputs.
"""
