"""The linkage that both tools are given."""

from engine.spec.blocking import Key, Pass
from engine.spec.fields import Field, Recipe
from engine.spec.files import Source
from engine.spec.linkage import SPEC_VERSION, Spec

# Only comparators that Splink has too, so that the levels are the same.
FIELDS = tuple(
    Field(name, kind, comparator, Recipe((name,)), role=role)
    for name, kind, comparator, role in (
        ("first_name", "given-name", "jaro-winkler", "person"),
        ("last_name", "surname", "jaro-winkler", "household"),
        ("age", "age", "number", "person"),
        ("sex", "sex", "exact", "person"),
        ("marital_status", "category", "exact", "person"),
        ("house_number", "house-number", "exact", "household"),
        ("street_name", "street", "jaro-winkler", "household"),
        ("phone", "phone", "exact", "household"),
    )
)
PASSES = (
    Pass((Key("phone"),)),
    Pass((Key("house_number"), Key("street_name", "prefix", 4))),
    Pass((Key("last_name"), Key("first_name", "prefix", 3))),
    Pass((Key("last_name"), Key("age"))),
    Pass((Key("first_name", "prefix", 2), Key("house_number"))),
)
SPEC = Spec(SPEC_VERSION, FIELDS, PASSES, a=Source("id"), b=Source("id"))
