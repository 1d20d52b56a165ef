"""How hot loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import ParamSpec, TypeVar, cast

import numba
from numba.core.dispatcher import Dispatcher

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def compiled(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Compile on first use and release the GIL.

    Numba caches beside the source, or per user if that is read-only. Where both are, each process compiles anew.
    """
    compile_lazily = numba.njit(
        nogil=True,
        error_model="numpy",
        # Not all of fastmath: NaN stands for an absent point, so it must keep its meaning.
        fastmath={"contract", "reassoc", "arcp", "nsz"},
        no_cfunc_wrapper=True,
        # A callee that is not inlined rounds differently fresh than cached, so one seed would give two models.
        forceinline=True,
    )
    dispatcher = compile_lazily(function)
    with suppress(RuntimeError):  # no writable folder
        dispatcher.enable_caching()
    return cast("Callable[Parameters, Result]", dispatcher)


def cache_folder(function: Callable[..., object]) -> Path | None:
    """Where Numba caches the compiled functions of a plain function's module; None if it can write nowhere."""
    dispatcher = cast("Dispatcher", compiled(function))  # Nothing is compiled until it is called.
    folder = dispatcher.stats.cache_path
    return Path(folder) if folder else None
