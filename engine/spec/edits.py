"""Changing a spec's fields without leaving other parts of it pointing at a name that is gone."""

from msgspec.structs import replace

from engine.spec.blocking import Pass
from engine.spec.fields import Field
from engine.spec.linkage import Spec


def with_field(spec: Spec, at: int, field: Field) -> Spec:
    """Replace one field. A swap that is chosen is mutual, so its partner changes with it."""
    old = spec.fields[at]
    spec = with_fields(spec, (*spec.fields[:at], field, *spec.fields[at + 1 :]), {old.name: field.name})
    if field.swaps_with == old.swaps_with:
        return spec

    def partnered(other: Field) -> Field:
        if other.name == field.swaps_with:
            return replace(other, swaps_with=field.name)
        jilted = other.name != field.name and other.swaps_with in (field.name, field.swaps_with)
        return replace(other, swaps_with=None) if jilted else other

    return replace(spec, fields=tuple(map(partnered, spec.fields)))


def with_fields(spec: Spec, fields: tuple[Field, ...], renamed: dict[str, str] | None = None) -> Spec:
    """Replace every field. A pass, rule, interaction or bound on a field that is gone goes too."""
    now = {field.name: field.name for field in fields} | (renamed or {})
    model = replace(
        spec.model,
        interactions=tuple(
            replace(term, fields=tuple(now[name] for name in term.fields))
            for term in spec.model.interactions
            if set(term.fields) <= set(now)
        ),
        bounds=tuple(replace(one, field=now[one.field]) for one in spec.model.bounds if one.field in now),
        frequency_categories=tuple(now[name] for name in spec.model.frequency_categories if name in now),
    )
    passes = tuple(
        Pass(tuple(replace(key, field=now[key.field]) for key in one.keys))
        for one in spec.passes
        if all(key.field in now for key in one.keys)
    )
    fields = tuple(replace(field, swaps_with=now.get(field.swaps_with or "")) for field in fields)
    if households := spec.households:
        households = replace(
            households, address=tuple(now[name] for name in households.address if name in now)
        )
        households = replace(households, enabled=households.enabled and households.is_complete)
    rules = tuple(
        replace(rule, fields=tuple(now[name] for name in rule.fields))
        for rule in spec.rules
        if set(rule.fields) <= set(now)
    )
    return replace(spec, fields=fields, passes=passes, model=model, households=households, rules=rules)
