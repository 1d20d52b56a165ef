"""How hot loops are compiled."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def compiled(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Compile on first use and release the GIL. Numba caches beside the source, or per user if that is read-only."""
    # Not all of fastmath: NaN marks absent points, so it must keep its meaning.
    options = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc", "arcp", "nsz"}}
    # A callee that is not inlined rounds differently when fresh than when cached, and one seed would give two models.
    return cast(
        "Callable[Parameters, Result]", numba.njit(no_cfunc_wrapper=True, forceinline=True, **options)(function)
    )
