"""A token file's headings, which say all that linking needs: each field's name, kind, role and key."""

import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from engine.errors import PairdeskError
from engine.records.tokens.grains import scheme_for
from engine.spec.fields import Field, Recipe, Role
from engine.spec.kinds import KINDS
from engine.spec.sources import LACKING, with_recipes

FURTHER_BREAK = ";"  # between a record's further values
_HEADING = re.compile(r"(?P<name>.+) \[(?P<further>more )?tokens (?P<kind>\S+) (?P<role>\S+) (?P<key>\w+)\]")

Columns = Mapping[str, Sequence[str]]  # of each file, by its name


def heading(field: Field, fingerprint: str, further: bool = False) -> str:
    return f"{field.name} [{'more ' * further}tokens {field.kind} {field.role} {fingerprint}]"


def is_heading(name: str) -> bool:
    return bool(_HEADING.fullmatch(name))


def are_tokens(files: Columns) -> bool:
    """Refuses a mixture of keys, or of tokens and values, in which nothing could agree."""
    keys = {name: {one["key"] for one in _parsed(columns)} for name, columns in files.items()}
    if not any(keys.values()):
        return False
    if clear := [name for name, own in keys.items() if not own]:
        raise PairdeskError(f"Tokens cannot be linked with the values of {clear[0]}. Make tokens of both.")
    if len(set.union(*keys.values())) > 1:
        made = "; ".join(f"{name} with {' and '.join(sorted(own))}" for name, own in keys.items())
        raise PairdeskError(f"The tokens were made with different keys: {made}. Make them all with one key.")
    return True


def token_fields(files: Columns, is_stacked: bool) -> tuple[Field, ...]:
    """The fields that two of the files have, or the only one."""
    found: dict[Field, dict[str, Recipe]] = {}
    for name, columns in files.items():
        own = _parsed(columns)
        further = {
            one["name"]: Recipe((one[0],), "hashed", separators=(FURTHER_BREAK,))
            for one in own
            if one["further"]
        }
        for one in own:
            kind = next((kind for kind in KINDS if kind == one["kind"]), None)
            if kind and not one["further"]:
                role: Role = "household" if one["role"] == "household" else "person"
                field = Field(one["name"], kind, scheme_for(kind), LACKING, role=role)
                also = (further[field.name],) if field.name in further else ()
                found.setdefault(field, {})[name] = Recipe((one[0],), "hashed", also=also)
    shared = {field: own for field, own in found.items() if len(own) >= min(len(files), 2)}
    if is_stacked:
        return tuple(
            with_recipes(field, dict.fromkeys(files, LACKING) | own) for field, own in shared.items()
        )
    sides = {field: list(own.values()) for field, own in shared.items()}
    return tuple(
        replace(one, a=own[0], b=None if own[-1] == own[0] else own[-1]) for one, own in sides.items()
    )


def _parsed(columns: Sequence[str]) -> list[re.Match[str]]:
    return list(filter(None, map(_HEADING.fullmatch, columns)))
