"""The spec that a command or a notebook asks for: a spec file, overridden by single options."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from engine.errors import PairdeskError
from engine.spec.files import DateOrder
from engine.spec.linkage import SPEC_VERSION, Cardinality, Spec, read_spec


def spec_with_options(
    path: Path | None,
    *,
    id_column: str | None = None,
    cardinality: Cardinality | None = None,
    date_order: DateOrder | None = None,
    seed: int | None = None,
    otherwise: Spec | None = None,
) -> Spec:
    """An option that is None leaves the setting of the file or, without one, of `otherwise`."""
    check_choice("cardinality", cardinality, (None, *get_args(Cardinality)))
    check_choice("date_order", date_order, (None, *get_args(DateOrder)))
    spec = read_spec(path) if path else otherwise or Spec(SPEC_VERSION)
    reading = _given(id_column=id_column, date_order=date_order)
    spec = replace(spec, a=replace(spec.a, **reading), b=replace(spec.b, **reading))
    spec = replace(
        spec, sources=tuple(replace(one, read=replace(one.read, **reading)) for one in spec.sources)
    )
    return replace(spec, **_given(cardinality=cardinality, seed=seed))


def with_reading(spec: Spec, files: int, reading: Mapping[str, Sequence[str]]) -> Spec:
    """By key of a `Source`, one value for all the files or one for each in order."""
    reads = [one.read for one in spec.sources] or [spec.a, spec.b]
    for key, values in reading.items():
        if len(values) not in (0, 1, files):
            raise PairdeskError(
                f"Give {key.removesuffix('_column')} once, or once for each of the {files} files; "
                f"not {len(values)} times."
            )
        for at, value in zip(range(len(reads)), cycle(values)):
            reads[at] = replace(reads[at], **{key: None if (key, value) == ("encoding", "auto") else value})
    if not spec.sources:
        return replace(spec, a=reads[0], b=reads[1])
    return replace(spec, sources=tuple(replace(one, read=reads[at]) for at, one in enumerate(spec.sources)))


def check_choice(option: str, value: object, choices: tuple[str | None, ...]) -> None:
    if value not in choices:
        raise PairdeskError(f'{option} is one of {", ".join(filter(None, choices))}; not "{value}".')


def _given(**options: object) -> dict[str, object]:
    return {name: value for name, value in options.items() if value is not None}
