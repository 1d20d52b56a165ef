"""Benchmarks. They measure the library as the window and the commands set it up."""

from faceloupe.core.base.process import configure_process

configure_process()
