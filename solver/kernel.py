"""Compiled kernels: how they are declared, and where their machine code is kept."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import UserProvidedCacheLocator
from platformdirs import user_cache_path

F = TypeVar("F", bound=Callable[..., Any])

ROOT = Path(__file__).parent.parent
OWN_IMPORT = re.compile(r"^from ((?:app|model|solver)[\w.]*) import", re.MULTILINE)

# In a kernel `int` keeps a number's width and its lack of a sign, and a callee is compiled anew for each.
signed = cast(Callable[[Any], int], np.int64)


def _compiled(function: F, **options: object) -> F:
    return cast(F, numba.njit(nogil=True, cache=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function))


def kernel(function: F) -> F:
    """Compile `function` on first use, to run without the GIL and with no check on indices or division."""
    return _compiled(function)


def hot(function: F) -> F:
    """A kernel for inner loops. It may not allocate, and so counts no references to the arrays passed to it."""
    return _compiled(function, _nrt=False)


def inner(function: F) -> F:
    """A `hot` kernel that only kernels may call. It compiles far sooner, with no code to unpack Python's bundles."""
    return _compiled(function, _nrt=False, no_cpython_wrapper=True)


def fast(function: F) -> F:
    """A `hot` kernel whose sums may be reordered, so that they vectorise. Nothing exact may rest on one."""
    return _compiled(function, _nrt=False, fastmath={"reassoc", "contract", "nsz", "arcp"})


@cache
def source_digest(path: Path) -> str:
    """A digest of a module and of the modules with kernels that it imports, directly or not."""
    source = path.read_text(encoding="utf-8")
    imported = (ROOT / f"{name.replace('.', '/')}.py" for name in OWN_IMPORT.findall(source))
    compiled = [other for other in imported if other.exists() and "solver.kernel" in other.read_text(encoding="utf-8")]
    return hashlib.sha256("".join([source, *map(source_digest, compiled)]).encode()).hexdigest()[:20]


class SourceLocator(UserProvidedCacheLocator):  # type: ignore[misc]
    """Files machine code under `source_digest`.

    Numba watches only a kernel's own file, so it would go on running the old code of a callee from another file.
    """

    def __init__(self, py_func: Callable[..., Any], py_file: str) -> None:
        super().__init__(py_func, py_file)
        self._cache_path = str(Path(numba.config.CACHE_DIR, source_digest(Path(py_file))))


numba.config.CACHE_DIR = numba.config.CACHE_DIR or str(user_cache_path("ltmn") / "kernels")
numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.SourceLocator"
