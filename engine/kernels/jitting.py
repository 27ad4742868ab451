"""Handing a kernel and its helpers to numba, through its documented interface alone."""

import dis
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba

OPTIONS = {"nogil": True, "error_model": "numpy"}


def globals_used(function: Callable[..., Any]) -> dict[str, Any]:
    names = [one.argval for one in dis.get_instructions(function) if one.opname == "LOAD_GLOBAL"]
    return {name: function.__globals__[name] for name in names if name in function.__globals__}


def jitted(function: Callable[..., Any], options: dict[str, Any], of_helpers: dict[str, Any]) -> Any:
    """A copy of the function for numba, in which its helpers are numba's too."""
    helpers: dict[object, Any] = {}

    def copied(one: Callable[..., Any], options: dict[str, Any]) -> Any:
        scope = dict(one.__globals__)
        for name, value in globals_used(one).items():
            if called := getattr(value, "in_kernels", None):
                if called not in helpers:
                    helpers[called] = copied(called, of_helpers)
                scope[name] = helpers[called]
        return numba.njit(FunctionType(one.__code__, scope), **options)

    return copied(function, options)
