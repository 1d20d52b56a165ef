"""How hot loops are compiled."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def compiled(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Compile on first use and release the GIL. Numba caches beside the source, or per user if that is read-only."""
    compile_lazily = numba.njit(
        cache=True,
        nogil=True,
        error_model="numpy",
        # Not all of fastmath: NaN stands for an absent point, so it must keep its meaning.
        fastmath={"contract", "reassoc", "arcp", "nsz"},
        no_cfunc_wrapper=True,
        # A callee that is not inlined rounds differently fresh than cached, so one seed would give two models.
        forceinline=True,
    )
    return cast("Callable[Parameters, Result]", compile_lazily(function))
