"""How a kernel's arguments lie in memory, written as annotations: `Out[Table[Float64s]]`."""

from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, get_args, get_type_hints

import numpy as np

from engine.arrays import Flags, Floats, Ints

_Array = TypeVar("_Array")

Bools = Annotated[Flags, np.bool_]
Int16s = Annotated[Ints, np.int16]
Int32s = Annotated[Ints, np.int32]
Int64s = Annotated[Ints, np.int64]
UInt8s = Annotated[Ints, np.uint8]
UInt16s = Annotated[Ints, np.uint16]
UInt32s = Annotated[Ints, np.uint32]
UInt64s = Annotated[Ints, np.uint64]
Float32s = Annotated[Floats, np.float32]
Float64s = Annotated[Floats, np.float64]
Table = Annotated[_Array, "axis"]  # one axis more
Out = Annotated[_Array, "out"]  # the kernel writes to it, so it is never copied


@dataclass(frozen=True)
class Number:
    kind: type

    def fit(self, value: Any) -> Any:
        return self.kind(value)


@dataclass(frozen=True)
class Array:
    dtype: np.dtype[Any]
    axes: int
    written: bool

    def fit(self, value: Any) -> Any:
        """Machine code checks nothing, so whatever it could misread is refused here."""
        fitted = value.astype(self.dtype, "C", "same_kind", copy=False)
        if fitted.ndim != self.axes or (self.written and not (fitted is value and value.flags.writeable)):
            raise TypeError(f"A kernel needs {self}, not {value.dtype} with the shape {value.shape}.")
        return fitted


@dataclass(frozen=True)
class Record:
    """A named tuple."""

    kind: type
    members: tuple["Layout", ...]

    def fit(self, value: Any) -> Any:
        return self.kind(*(layout.fit(member) for layout, member in zip(self.members, value, strict=True)))


Layout = Number | Array | Record


def layout_of(hint: Any) -> Layout:
    if hint in (bool, int, float):
        return Number(hint)
    if hasattr(hint, "_fields"):
        return Record(hint, tuple(map(layout_of, get_type_hints(hint, include_extras=True).values())))
    _, dtype, *marks = get_args(hint)
    return Array(np.dtype(dtype), 1 + marks.count("axis"), "out" in marks)
