"""Kernels: inner loops that numba compiles, each for one signature, which its annotations give.

One signature means that every kernel can be compiled ahead (`python -m engine.kernels`), and that no kind of
input compiles it again. Kernels release the GIL, and divide by zero as numpy does.
"""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar, get_type_hints

from engine.kernels.layouts import Layout, layout_of

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])


class Kernel(Generic[Arguments, Result]):
    """A function that runs as machine code. An array of another type or order is copied to fit."""

    def __init__(self, function: Callable[Arguments, Result]) -> None:
        update_wrapper(self, helper(function))
        self.function = function

    @cached_property
    def layouts(self) -> list[Layout]:
        hints = get_type_hints(self.function, include_extras=True)
        return [layout_of(hint) for name, hint in hints.items() if name != "return"]

    def __call__(self, *arguments: Arguments.args, **_: Arguments.kwargs) -> Result:
        fitted = [layout.fit(argument) for layout, argument in zip(self.layouts, arguments, strict=True)]
        return self.entry_point(*fitted)

    @cached_property
    def entry_point(self) -> Callable[..., Result]:
        from engine.kernels.jitting import OPTIONS, jitted  # it loads numba

        try:
            from engine.kernels.machine_code import load

            return load(self.function, self.layouts)
        except Exception:  # saved code relies on numba's private parts, which any release may change
            return jitted(self.function, OPTIONS, OPTIONS)


def kernel(function: Callable[Arguments, Result]) -> Kernel[Arguments, Result]:
    return Kernel(function)


def helper(function: Function) -> Function:
    """Marks a function that only kernels call. It is compiled into each of them."""
    function.__dict__["in_kernels"] = function
    return function
