"""Compiling a kernel, and keeping its machine code in a file that is named by all that it depends on.

numba's own cache will not do. It ignores an installed folder that is read-only, is tied to one processor,
lets two processes overwrite each other's index, and sets up the whole compiler before it loads anything.
"""

import hashlib
import pickle
import platform
import sys
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

from engine.kernels.jitting import OPTIONS, globals_used, jitted
from engine.kernels.layouts import Array, Layout, Record

SHIPPED = Path(__file__).with_name("compiled")
ANY_PROCESSOR = "any"
_EDITION = 2  # of what `save` writes
_OPTIONS = OPTIONS | {"no_cfunc_wrapper": True}
_OF_HELPERS = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}


def user_folder() -> Path:
    return user_cache_path("Pairdesk", appauthor=False) / "kernels"


def file_name(function: Callable[..., Any], layouts: Sequence[Layout], processor: object) -> str:
    system = numba.__version__, sys.implementation.cache_tag, sys.platform, platform.machine(), processor
    digest = hashlib.sha256(repr((_recipe(function), list(layouts), _OPTIONS, system, _EDITION)).encode())
    return f"{function.__name__.strip('_')}-{digest.hexdigest()[:20]}.bin"


def load(function: Callable[..., Any], layouts: Sequence[Layout]) -> Callable[..., Any]:
    """The kernel as shipped, or as this user compiled it before; or else compiled now."""
    with global_compiler_lock:
        context = cpu_target.target_context
        rtsys.initialize(context)
        ahead = file_name(function, layouts, ANY_PROCESSOR)
        own = user_folder() / file_name(function, layouts, context.codegen().magic_tuple())
        for path in (SHIPPED / ahead, user_folder() / ahead, own):
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                return _kept(CompileResult._rebuild(context, *pickle.loads(path.read_bytes())))
        compiled = compile_kernel(function, layouts)
        with suppress(OSError):  # it is then compiled again by the next run
            save(compiled, own)
        return _kept(compiled)


_loaded: list[CompileResult] = []


def _kept(compiled: CompileResult) -> Callable[..., Any]:
    _loaded.append(compiled)  # it owns the code
    return compiled.entry_point


def compile_kernel(function: Callable[..., Any], layouts: Sequence[Layout]) -> CompileResult:
    signature, dispatcher = tuple(map(_numba_type, layouts)), jitted(function, _OPTIONS, _OF_HELPERS)
    dispatcher.compile(signature)
    return dispatcher.overloads[signature]


def save(compiled: CompileResult, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(uuid.uuid4().hex)
    # The last part names numba's own modules that the kernel drew on, which are slow to load and never used.
    unfinished.write_bytes(serialize.dumps((*compiled._reduce()[:-1], ())))
    unfinished.replace(path)


def _recipe(value: Any) -> object:
    """What a function does: its code, and the constants and helpers that are compiled into it."""
    if isinstance(value, ModuleType):
        return value.__name__
    if not (function := getattr(value, "in_kernels", None)):
        return value
    code, used = function.__code__, [(name, _recipe(one)) for name, one in globals_used(function).items()]
    return function.__module__, code.co_name, code.co_code, code.co_consts, code.co_names, used


def _numba_type(layout: Layout) -> Any:
    if isinstance(layout, Array):
        return numba.types.Array(numba.from_dtype(layout.dtype), layout.axes, "C", not layout.written)
    if isinstance(layout, Record):
        return numba.types.NamedTuple(list(map(_numba_type, layout.members)), layout.kind)
    return numba.typeof(layout.kind())
