"""A spec's sources: naming them after files, and keeping each field's recipes in step with them."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from engine.errors import PairdeskError
from engine.spec.fields import Field, Recipe
from engine.spec.files import NamedSource
from engine.spec.linkage import Spec

LACKING = Recipe(())  # of a source that has nothing for a field


def recipes_of(field: Field, names: Sequence[str]) -> dict[str, Recipe]:
    return {name: field.a.of_source(name) for name in names}


def with_recipes(field: Field, recipes: Mapping[str, Recipe]) -> Field:
    """The field made in each source as given. The first that has it sets the recipe which others vary."""
    usual = next((recipe for recipe in recipes.values() if recipe.columns), LACKING)
    others = tuple(replace(recipe, source=name) for name, recipe in recipes.items() if recipe != usual)
    return replace(field, a=replace(usual, sources=others), b=None)


def with_sources(spec: Spec, sources: Sequence[NamedSource]) -> Spec:
    """The spec for these sources. A spec for two files gives its recipes to the first two."""
    names = [source.name for source in sources]

    def moved(field: Field) -> Field:
        recipes = recipes_of(field, names)
        return with_recipes(field, recipes | dict.fromkeys(names[1:2] if field.b else (), field.b or field.a))

    fields = tuple(map(moved, spec.fields))
    if homes := spec.households:
        homes = homes.with_ids(homes.ids(names if homes.sources else ()), names)
        homes = replace(homes, enabled=homes.enabled and homes.is_complete)
    return replace(spec, sources=tuple(sources), fields=fields, cardinality="one-to-one", households=homes)


def as_two_files(spec: Spec) -> Spec:
    """A spec of one source or two, as one for a first file and a second."""
    first, second = spec.sources[0], spec.sources[-1]

    def moved(field: Field) -> Field:
        a, b = field.a.of_source(first.name), field.a.of_source(second.name)
        return replace(field, a=a, b=None if a == b else b)

    fields = tuple(map(moved, spec.fields))
    homes = spec.households and spec.households.with_ids(spec.households.ids([first.name, second.name]))
    return replace(spec, sources=(), fields=fields, a=first.read, b=second.read, households=homes)


def sources_for(spec: Spec, names: Sequence[str]) -> tuple[NamedSource, ...]:
    """The source of each file: the spec's of that name, or else the next of the spec's that no file names.

    Files beyond those are new sources.
    """
    known = {source.name: source for source in spec.sources}
    spare = [source for source in spec.sources if source.name not in names]
    strangers = [name for name in names if name not in known]
    if strangers and len(strangers) < len(spare):
        raise PairdeskError(
            f'The set-up has the sources {", ".join(known)}, and "{strangers[0]}" could be more than one of '
            "them. Give a file for each, in that order, or name the files as the sources."
        )
    known |= zip(strangers, spare, strict=False)
    return tuple(
        known.get(name) or NamedSource(name, read=spec.b if at == 1 else spec.a)
        for at, name in enumerate(names)
    )
