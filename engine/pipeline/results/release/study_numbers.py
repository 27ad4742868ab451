"""A study's own numbers for people: random, and lasting as person numbers do."""

import numpy as np
import pyarrow as pa

from engine.arrays import Ints
from engine.decide.numbering import Holdings, renumber
from engine.errors import PairdeskError
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.project.changed_records import lineages_of
from engine.pipeline.project.lineage import key_of, places_of
from engine.records.sources import origins
from engine.records.table import NO_ROW
from engine.store.studies import Study, StudyHeading, load_study, study_names

_TEN_DIGITS = 10**9, 10**10


def studies_of(analysis: Analysis) -> list[str]:
    return study_names(analysis.project)


def next_release(analysis: Analysis, name: str, places: Ints, person: Ints) -> tuple[Study, Ints]:
    """The study after a release of the records at these `places`, and their study numbers. Saves nothing."""
    nothing = np.empty(0, np.int64)
    last = load_study(analysis.project, name) or Study(
        StudyHeading(name, 0), nothing, nothing.reshape(3, 0), nothing > 0, np.zeros(1, np.int64)
    )
    origin = lineages_of(analysis).origins(key_of(analysis.state))[places]
    at = places_of(origin, last.origin)
    before = np.pad(last.held, ((0, 0), (0, 1)))[:, at]  # NO_ROW takes the padding
    returned = np.append(~last.in_last, False)[at]
    heading = StudyHeading(last.heading.name, last.heading.releases + 1)
    after, _ = renumber(person, Holdings(*before), returned, len(last.codes) - 1, heading.releases)
    codes = last.codes
    while (lacking := after.number.max() + 1 - len(codes)) > 0:
        # Seeded by the system and not by the project, so that no one can work the numbers out.
        drawn = np.append(codes, np.random.default_rng().integers(*_TEN_DIGITS, lacking))
        codes = drawn[np.sort(np.unique(drawn, return_index=True)[1])]
    absent = ~np.isin(last.origin, origin)
    held = np.hstack([[after.number, after.owned, after.since], last.held[:, absent]])
    study = Study(
        heading, np.append(origin, last.origin[absent]), held, np.arange(held.shape[1]) < len(origin), codes
    )
    return study, codes[after.number]


def crosswalk(analysis: Analysis, name: str) -> pa.Table:
    """The present records that the study has had, each with the number that it last had there."""
    if (study := load_study(analysis.project, name)) is None:
        known = ", ".join(studies_of(analysis)) or "none yet"
        raise PairdeskError(f'There has been no release to "{name}". Studies: {known}.')
    at = places_of(lineages_of(analysis).origins(key_of(analysis.state)), study.origin)
    numbers = pa.array(study.codes[study.held[0, at[at != NO_ROW]]])
    return origins(analysis.a, analysis.b).filter(at != NO_ROW).add_column(0, "study_number", numbers)
