"""Which fields depend on each other in each class of the paper's models (Tables 3 and 5)."""

from engine.compare.comparisons import FieldLevels
from engine.errors import PairdeskError
from engine.model.winkler.loglinear import Margin
from engine.spec.model import ClassName, ModelSpec

LARGEST_TERM = 4
BRIDGES = 2


def class_names(fields: tuple[FieldLevels, ...], model: ModelSpec) -> tuple[ClassName, ...]:
    """Households can be told from people only where there are fields of both roles."""
    if model.classes == 3 and len({field.role for field in fields}) == 2:
        return ("match", "household", "unrelated")
    return ("match", "unrelated")


def class_index(fields: tuple[FieldLevels, ...], model: ModelSpec, name: ClassName) -> int:
    names = class_names(fields, model)
    if name not in names:
        raise PairdeskError(
            "An interaction or a bound is set within the household class, but this model has none. "
            "That class needs three classes, and both person and household fields."
        )
    return names.index(name)


def field_index(fields: tuple[FieldLevels, ...], name: str) -> int:
    names = [field.name for field in fields]
    if name not in names:
        raise PairdeskError(f'The model names "{name}", which is not a field. Fields: {", ".join(names)}.')
    return names.index(name)


def class_terms(fields: tuple[FieldLevels, ...], model: ModelSpec) -> list[list[Margin]]:
    """For each class, the model's own interactions and then the user's."""
    by_rarity = sorted(range(len(fields)), key=lambda column: fields[column].u[-1])
    person = [column for column in by_rarity if fields[column].role == "person"]
    household = [column for column in by_rarity if fields[column].role == "household"]
    hp = _within(household) + _within(person)
    hp_plus = hp + [tuple(sorted(pair)) for pair in zip(household[:BRIDGES], person, strict=False)]
    own = {"g1": ([], hp), "g0": (hp_plus, hp_plus), "g3": (hp_plus, hp_plus)}
    in_matches, in_nonmatches = own.get(model.name, ([], []))
    terms = [list(in_matches if name == "match" else in_nonmatches) for name in class_names(fields, model)]
    for interaction in model.interactions:
        term = tuple(sorted({field_index(fields, name) for name in interaction.fields}))
        terms[class_index(fields, model, interaction.within)].append(term)
    return terms


def _within(group: list[int]) -> list[Margin]:
    """The paper's 4-way term; for a larger group, a chain of overlapping ones."""
    starts = range(max(len(group) - LARGEST_TERM, 0) + 1) if len(group) > 1 else ()
    return [tuple(sorted(group[start : start + LARGEST_TERM])) for start in starts]
