"""Facial landmarks: detecting, labelling, training and aligning."""

import os

# In a checkout this file is a module beside core/ and gui/, and in the wheel it is their package's __init__.py.
__path__ = [os.path.dirname(os.path.abspath(__file__))]  # noqa: PTH100, PTH120 - pathlib is slow to import
