"""A whole spec, and its form as a TOML file."""

from pathlib import Path
from typing import Literal

import msgspec

from engine.errors import PairdeskError
from engine.spec.base import Settings
from engine.spec.blocking import Pass, check_pass
from engine.spec.fields import Field
from engine.spec.files import NamedSource, Source
from engine.spec.households import HouseholdSpec
from engine.spec.model import ModelSpec, check_model
from engine.spec.rules import PairRule, check_rules

SPEC_VERSION = 1
MAX_FIELDS = 20
MAX_PASSES = 32
MAX_SOURCES = 20

Cardinality = Literal["one-to-one", "many-to-one", "many-to-many"]


class Spec(Settings, frozen=True):
    version: int
    fields: tuple[Field, ...] = ()  # empty: propose them
    passes: tuple[Pass, ...] = ()  # empty: propose them
    cardinality: Cardinality = "one-to-one"  # many-to-one: many of the first file to one of the second
    seed: int = 0
    a: Source = Source()
    b: Source = Source()
    model: ModelSpec = ModelSpec()
    households: HouseholdSpec | None = None  # None: proposed if the fields are, and otherwise not used
    sources: tuple[NamedSource, ...] = ()  # in place of `a`, `b` and `cardinality`, for a list of people

    rules: tuple[PairRule, ...] = ()


def single_sides(cardinality: Cardinality, deduplicating: bool = False) -> tuple[int, ...]:
    """The files, 0 for the first and 1 for the second, whose records can each have only one match."""
    sides = {"one-to-one": (0, 1), "many-to-one": (0,), "many-to-many": ()}
    return () if deduplicating else sides[cardinality]


def check_spec(spec: Spec) -> None:
    """Refuse a spec whose parts contradict each other."""
    names = [field.name for field in spec.fields]
    if len(names) > MAX_FIELDS:
        raise PairdeskError(f"The spec has {len(names)} fields; the limit is {MAX_FIELDS}.")
    if len(spec.passes) > MAX_PASSES:
        raise PairdeskError(f"The spec has {len(spec.passes)} blocking passes; the limit is {MAX_PASSES}.")
    check_model(spec.model)
    _check_sources(spec)
    check_rules(spec.rules)
    for one in spec.passes:
        check_pass(one)
    if spec.seed < 0:
        raise PairdeskError("The seed cannot be negative.")
    if spec.households and spec.households.enabled and not spec.households.is_complete:
        raise PairdeskError("Households need a column of ids in both files, or the fields of an address.")
    for name in set(spec.households.sources if spec.households else ()) - {one.name for one in spec.sources}:
        raise PairdeskError(f'The households name "{name}", which is not a source.')
    if repeated := [name for name in names if names.count(name) > 1]:
        raise PairdeskError(f'The spec has two fields named "{repeated[0]}".')
    uses = [
        *((key.field, "A blocking pass") for one in spec.passes for key in one.keys),
        *((field.swaps_with, f'The field "{field.name}"') for field in spec.fields if field.swaps_with),
        *((name, "An interaction") for term in spec.model.interactions for name in term.fields),
        *((bound.field, "A bound") for bound in spec.model.bounds),
        *((name, "A rule") for rule in spec.rules for name in rule.fields),
        *((name, "The list of frequency categories") for name in spec.model.frequency_categories),
        *((name, "The households' address") for name in (spec.households.address if spec.households else ())),
    ]
    for name, user in uses:
        if names and name not in names:
            raise PairdeskError(f'{user} names "{name}", which is not a field. Fields: {", ".join(names)}.')


def _check_sources(spec: Spec) -> None:
    names = [source.name for source in spec.sources]
    if len(names) > MAX_SOURCES:
        raise PairdeskError(f"There are {len(names)} sources; the limit is {MAX_SOURCES}.")
    if not all(map(str.strip, names)):
        raise PairdeskError("Each source needs a name.")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise PairdeskError(f'Two sources are named "{repeated[0]}".')
    for field in spec.fields:
        if unknown := [one.source for one in field.a.sources if one.source not in names]:
            raise PairdeskError(
                f'The field "{field.name}" has a recipe for "{unknown[0]}", which is not a source. '
                f"Sources: {', '.join(names) or 'none'}."
            )


def spec_to_toml(spec: Spec) -> bytes:
    return msgspec.toml.encode(spec)


def read_spec(path: Path) -> Spec:
    try:
        settings = msgspec.toml.decode(path.read_text(encoding="utf-8-sig"))
        version = settings.get("version")
        if isinstance(version, int) and version > SPEC_VERSION:
            raise PairdeskError(f"{path.name} is a version {version} spec; it needs a newer Pairdesk.")
        spec = msgspec.convert(settings, Spec)
    except OSError as error:
        raise PairdeskError(f"Cannot read the spec {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise PairdeskError(f"The spec {path.name} must be saved as UTF-8 text.") from error
    except msgspec.DecodeError as error:
        raise PairdeskError(f"The spec {path.name} has a mistake: {error}.") from error
    check_spec(spec)
    return spec
