"""Simulated projects whose fields and passes are given, so that a test decides what goes wrong."""

from dataclasses import replace

import msgspec

from engine.spec.blocking import Key, Pass
from engine.spec.fields import Field, Recipe
from tests.engine.exported import SPEC
from tests.linked import link_files
from tests.scenarios.files import make_files, write_files
from tests.scenarios.hazards.recording import Movers
from tests.scenarios.layout import COLUMN_FORMS
from tests.scenarios.scenario import Scenario

PARTS = ("birth_year", "birth_month", "birth_day")
FIELDS = (
    Field("given", "given-name", "given-name", Recipe(("given",))),
    Field("surname", "surname", "surname", Recipe(("surname",))),
    Field("born", "date", "date", Recipe(PARTS, "date-from-parts")),
    Field("street", "street", "jaro-winkler", Recipe(("street",)), role="household"),
)
PEOPLE = Scenario(records=300, records_b=300, fields=("given", "surname", *PARTS, "street"), noise=0)
MOVERS = replace(PEOPLE, hazards=(Movers(0.4),))
FIELD_OF = {heading: name for name, form in COLUMN_FORMS.items() for heading in form.plain.split()}


def linked(scenario, folder, *passes, fields=FIELDS):
    """The analysis, with a pass on each of the fields named; and the files, which hold the truth."""
    files = tuple(
        replace(file, columns={FIELD_OF.get(name, name): values for name, values in file.columns.items()})
        for file in make_files(scenario)
    )
    write_files(files, folder)
    spec = msgspec.structs.replace(SPEC, fields=fields, passes=tuple(Pass((Key(one),)) for one in passes))
    second = folder / "b.csv" if len(files) == 2 else None
    return link_files(folder / "a.csv", second, spec, folder / "project"), files
