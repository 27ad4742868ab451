"""The table of a release, and writing it."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from engine.arrays import Floats, Ints
from engine.decide.rules import Rule
from engine.errors import PairdeskError
from engine.export.tables import check_rows, table_format, write_table
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.results.decision import Decision, decide
from engine.pipeline.results.numbers import entities_of, present_sources
from engine.pipeline.results.release.columns import ChosenColumn, check_not_identifying, released_values
from engine.pipeline.results.release.plausible import drawn_links
from engine.pipeline.results.release.study_numbers import crosswalk, next_release
from engine.plural import counted
from engine.progress import Progress, silent
from engine.records.table import NO_ROW
from engine.store.studies import save_study

MAX_LINKAGES = 200


@dataclass(frozen=True)
class ReleaseOptions:
    study: str
    source: str | None = None  # whose people are the rows; None for the first
    columns: tuple[ChosenColumn, ...] = ()
    linkages: int = 0
    rule: Rule = field(default_factory=Rule)


@dataclass(frozen=True, eq=False)
class Release:
    table: pa.Table
    linkages: pa.Table | None  # the same rows again for each plausible linkage
    remarks: list[str]  # what to tell the analyst, a sentence each


class Cohort:
    """The people of one source, each with the record that stands for them in every source."""

    def __init__(self, analysis: Analysis, decision: Decision, options: ReleaseOptions) -> None:
        self.sources = present_sources(analysis)
        names = [source.name for source in self.sources]
        if options.source not in (None, *names):
            raise PairdeskError(f'There is no source "{options.source}". Sources: {", ".join(names)}.')
        self.own = names.index(options.source or names[0])
        self.person = entities_of(analysis, decision)
        self.source, self._row = np.empty((2, len(self.person)), np.int64)
        for at, one in enumerate(self.sources):
            self.source[one.places], self._row[one.places] = at, np.arange(len(one.places))
        self.places = self.sources[self.own].places
        self.people, self.first = np.unique(self.person[self.places], return_index=True)
        self._probability = self._best_links(analysis, decision)
        self._values = {
            one: released_values(self.sources[names.index(one.column.source)], one) for one in options.columns
        }

    def _best_links(self, analysis: Analysis, decision: Decision) -> Floats:
        """Each record's likeliest link to its own person in another source, or in the only one; else 0."""
        links, best = decision.linkage.links, np.zeros(len(self.person))
        ends = links.a, links.b + (0 if analysis.deduplicating else len(analysis.a))
        counts = self.person[ends[0]] == self.person[ends[1]]
        if self.sources[1:]:
            counts &= self.source[ends[0]] != self.source[ends[1]]
        for end in ends:
            np.maximum.at(best, end[counts], links.probability[counts])
        return best

    def standing_for(self, source: int, person: Ints, places: Ints) -> Ints:
        """For each of the people, one of these records in the source: the best linked, then the last."""
        some = np.flatnonzero(self.source[places] == source)
        strength = self._probability[places[some]] * (source != self.own)
        some = some[np.lexsort((places[some], strength))[::-1]]
        people, first = np.unique(person[some], return_index=True)
        chosen = np.full(self.person.max() + 1, NO_ROW)
        chosen[people] = places[some[first]]
        return chosen[self.people]

    def _columns(self, source: int, places: Ints) -> dict[str, pa.ChunkedArray]:
        rows = pa.array(self._row[places], mask=places == NO_ROW)
        name = self.sources[source].name
        return {
            one.title: values.take(rows)
            for one, (values, _) in self._values.items()
            if one.column.source == name
        }

    def table(self) -> pa.Table:
        columns: list[tuple[str, pa.Array | pa.ChunkedArray]] = []
        for at in sorted(range(len(self.sources)), key=lambda at: at != self.own):
            name, places = (
                self.sources[at].name,
                self.standing_for(at, self.person, np.arange(len(self.person))),
            )
            records = np.bincount(self.person[self.source == at], minlength=self.person.max() + 1)[
                self.people
            ]
            columns.append((f"records_{name}", pa.array(records)))
            if at != self.own or not self.sources[1:]:
                chance = np.where(places == NO_ROW, 0, self._probability[places])
                columns.append((f"probability_{name}", pa.array(chance.round(6), mask=chance == 0)))
            columns += self._columns(at, places).items()
        return pa.table([values for _, values in columns], [title for title, _ in columns])

    def drawn(self, own: Ints, partners: Ints) -> pa.Table:
        """The table under other links, between these records of the cohort and their partners."""
        columns = self._columns(self.own, self.standing_for(self.own, self.person[self.places], self.places))
        for at, source in enumerate(self.sources):
            if at != self.own:
                places = self.standing_for(at, self.person[own], partners)
                columns |= {f"linked_{source.name}": pa.array((places != NO_ROW) * 1)} | self._columns(
                    at, places
                )
        return pa.table(columns)

    def remarks(self, table: pa.Table) -> list[str]:
        titles, said = [one.title for one in self._values], []
        chosen = pa.table({title: table[title].fill_null("") for title in titles})
        sizes = chosen.group_by(titles).aggregate([([], "count_all")])["count_all"] if titles else []
        alone = int(np.count_nonzero(np.asarray(sizes) == 1))
        said.append(
            f"Rows: {len(table):,}, of which {alone:,} ({alone / len(table):.0%}) are unique on the "
            "columns chosen."
        )
        for source in self.sources:
            several = np.count_nonzero(table[f"records_{source.name}"].to_numpy() > 1)
            if several and any(one.column.source == source.name for one in self._values):
                which = "last" if source is self.sources[self.own] else "best linked"
                said.append(
                    f"{counted(int(several), 'person has', 'people have')} several records in {source.name}; "
                    f"the values are those of the {which}."
                )
        said += [
            f"{one.column} is left blank in {counted(unread, 'record')} where it is no date."
            for one, (_, unread) in self._values.items()
            if unread
        ]
        if insisted := [
            str(one.column) for one in self._values if one.column.identifies and one.grain == "whole"
        ]:
            said.append(f"It identifies people, as you insisted, by {', '.join(insisted)}.")
        return said


def preview_release(analysis: Analysis, decision: Decision, options: ReleaseOptions) -> Release:
    """A release without its study numbers. Nothing is saved."""
    cohort = Cohort(analysis, decision, options)
    return Release(table := cohort.table(), None, cohort.remarks(table))


def make_release(analysis: Analysis, options: ReleaseOptions, progress: Progress = silent) -> Release:
    """The project keeps the study's numbers before anyone sees them."""
    if not (name := " ".join(options.study.split())):
        raise PairdeskError("Name the study, so that its next release gets the same numbers.")
    if not 0 <= options.linkages <= MAX_LINKAGES:
        raise PairdeskError(f"A release can have up to {MAX_LINKAGES} plausible linkages.")
    check_not_identifying(options.columns)
    cohort = Cohort(analysis, decide(analysis, options.rule, progress), options)
    if options.linkages and not cohort.sources[1:]:
        raise PairdeskError("Plausible linkages are drawn between sources, and this project has only one.")
    progress("Making the release", None)
    study, numbers = next_release(analysis, name, cohort.places, cohort.person[cohort.places])
    numbers = numbers[cohort.first]

    def numbered(table: pa.Table) -> pa.Table:
        """In order of study number, since the order of a file may say who its people are."""
        return table.add_column(0, "study_number", pa.array(numbers)).take(np.argsort(numbers))

    table, drawn = numbered(cohort.table()), None
    if options.linkages:
        links = drawn_links(analysis, cohort.person, cohort.source, cohort.own, options.linkages, progress)
        drawn = pa.concat_tables(
            numbered(cohort.drawn(*one)).add_column(0, "linkage", pa.repeat(at, len(numbers)))
            for at, one in enumerate(links, 1)
        )
    save_study(analysis.project, study)
    first = study.heading.releases == 1
    said = (
        f'This is the first release to the study "{name}", so its numbers are new.'
        if first
        else f'This is release {study.heading.releases} to the study "{name}", with the numbers that it had.'
    )
    doubt = [f"The links are {analysis.doubt}."] * bool(analysis.doubt)
    return Release(table, drawn, [said, *cohort.remarks(table), *doubt])


def write_crosswalk(analysis: Analysis, study: str, path: Path, exact_text: bool = False) -> str:
    write_table(crosswalk(analysis, study), path, exact_text=exact_text, source=analysis.project.folder)
    return f'Wrote the ids behind the numbers of "{study}" to {path}. Never give it to the study.'


def linkages_path(path: Path) -> Path:
    return path.with_stem(f"{path.stem}-linkages")


def write_release(
    analysis: Analysis,
    path: Path,
    options: ReleaseOptions,
    progress: Progress = silent,
    exact_text: bool = False,
) -> list[str]:
    """Write the release, and any plausible linkages beside it; give what to tell the analyst."""
    kind, release = table_format(path), make_release(analysis, options, progress)
    files = {path: release.table} | (
        {} if release.linkages is None else {linkages_path(path): release.linkages}
    )
    for one, table in files.items():
        check_rows(len(table), kind, one.name)
    for one, table in files.items():
        write_table(table, one, exact_text=exact_text, progress=progress, source=analysis.project.folder)
    return [f"Wrote {' and '.join(map(str, files))}.", *release.remarks]
