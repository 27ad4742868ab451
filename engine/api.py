"""The public API: the main commands as functions, with pandas frames in place of files.

Each works on a project folder, which the application and the command line open too.
"""

import operator
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, repeat
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, TypeAlias, get_args

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from msgspec.structs import replace

from engine.decide.rules import RULE_NAMES, Rule, RuleName
from engine.errors import PairdeskError
from engine.pipeline.clerical import label_files
from engine.pipeline.clerical.sampling import write_sample
from engine.pipeline.linking import fitting
from engine.pipeline.linking import import_pairs as importer
from engine.pipeline.linking.deliveries import add_delivery, undo_delivery
from engine.pipeline.linking.files import cell_text
from engine.pipeline.linking.import_pairs import PairColumns, Scale, read_pair_table
from engine.pipeline.linking.request import LinkRequest, plan_request
from engine.pipeline.linking.rules import edited_rules, effects_of_rules, set_rules
from engine.pipeline.linking.run import run
from engine.pipeline.linking.setup import set_up_notes
from engine.pipeline.linking.tokens import make_key, make_tokens
from engine.pipeline.project.analysis import Analysis, open_analysis
from engine.pipeline.project.changed_records import answer_changes, changed_records, named_answers
from engine.pipeline.results import erase as erasing
from engine.pipeline.results.changes import export_differences
from engine.pipeline.results.decision import decide
from engine.pipeline.results.explain import explain_pair, explain_record, pair_named, records_named
from engine.pipeline.results.export import check_evidence, people_tables, result_tables
from engine.pipeline.results.numbers import give_numbers, note_published, number_people
from engine.pipeline.results.people import people_table, people_warnings, set_people_rules
from engine.pipeline.results.release import study_numbers
from engine.pipeline.results.release.columns import columns_named, source_columns
from engine.pipeline.results.release.release import ReleaseOptions, make_release
from engine.pipeline.results.summary import summarise
from engine.pipeline.results.to_database import write_links
from engine.simulation import census as simulator
from engine.spec.files import DateOrder, Source
from engine.spec.linkage import Cardinality, Spec, read_spec
from engine.spec.options import check_choice, spec_with_options
from engine.spec.origins import Origin, database_table, origin
from engine.spec.people import value_rule

Location = str | PathLike[str]
Table: TypeAlias = pd.DataFrame | Location


@dataclass(frozen=True, eq=False, kw_only=True)
class Results:
    """What `pairdesk export` writes. Ids are text."""

    links: pd.DataFrame  # id_a, id_b, weight, probability, decided_by
    review: pd.DataFrame  # the undecided pairs, in the same columns
    clusters: pd.DataFrame | None  # id, entity; None unless one table was deduplicated
    summary: dict[str, Any] = field(repr=False)
    household_links: pd.DataFrame | None = None  # None unless households were linked too
    entities: pd.DataFrame | None = None  # id, entity, source: every record of every file
    people: pd.DataFrame | None = None  # one row a person, with every column that is not omitted
    entity_changes: pd.DataFrame | None = (
        None  # merges and splits since the last results; None the first time
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class Release:
    """What `pairdesk export --release` writes and says."""

    table: pd.DataFrame
    linkages: pd.DataFrame | None  # the rows again for each plausible `linkage`, if any were asked for
    remarks: list[str]


def link(
    a: Table,
    b: Table | None = None,
    *more: Table,
    project: Location,
    id_column: str | Sequence[str] | None = None,
    person: str | Sequence[str] | None = None,
    encoding: str | Sequence[str] = (),
    spec: Location | None = None,
    cardinality: Cardinality | None = None,
    date_order: DateOrder | None = None,
    seed: int | None = None,
    duplicates: Sequence[str] = (),
    model: Location | None = None,
    fresh: bool = False,
    scheduler: str | None = None,
) -> None:
    """Link tables of people, or find the duplicates in one, and save the fit in the folder `project`.

    Without `spec`, a spec file, the project's set-up is kept or, if it has none or `fresh`, one is proposed.
    `id_column`, `person` and `encoding` are one name for all the tables, or a list with one for each.
    `duplicates` names the sources that may hold a person twice; frames are named a, b, c and so on. With
    `model`, another project, nothing is fitted. `scheduler` is a Dask scheduler's address, or "local"; its
    workers must see the files and the project.
    """
    tables = [table for table in (a, b, *more) if table is not None]
    with _as_files() as file:
        request = LinkRequest(
            tuple(file(table, chr(ord("a") + at)) for at, table in enumerate(tables)),
            Path(project),
            None if spec is None else Path(spec),
            cardinality,
            date_order,
            None if seed is None else operator.index(seed),
            tuple(_listed(duplicates)),
            None if model is None else Path(model),
            fresh,
            scheduler,
            {
                "id_column": _listed(id_column),
                "person_column": _listed(person),
                "encoding": _listed(encoding),
            },
        )
        analysis = run(plan_request(request, adapt=partial(_for_frames, tables)))
    _warn([*_reading_notes(analysis), *analysis.warnings])


def add(
    project: Location, records: Table, *, source: str | None = None, encoding: str | None = None
) -> dict[str, Any]:
    """Add new and corrected records, scored by the saved model; give the delivery's counts."""
    with _as_files() as file:
        analysis = add_delivery(
            open_analysis(Path(project)), file(records, "delivery"), source, encoding=encoding
        )
    delivery = analysis.state.deliveries[-1]
    _warn([*delivery.notes, *analysis.warnings])
    names = ("source", "new", "corrected", "unchanged", "links_gained", "links_lost", "to_review")
    return {name: getattr(delivery, name) for name in names}


def undo_add(project: Location) -> None:
    """Take the last delivery out again."""
    _warn(undo_delivery(open_analysis(Path(project))).warnings)


def rules(
    project: Location,
    *,
    always: Sequence[str] = (),
    never: Sequence[str] = (),
    only: Sequence[str] = (),
    never_if: Sequence[str] = (),
    review_if: Sequence[str] = (),
    remove: Sequence[int] = (),
) -> pd.DataFrame:
    """Add or remove rules, written as for `pairdesk rules`; give what each of the project's rules decides."""
    analysis = open_analysis(Path(project))
    wanted = edited_rules(
        analysis,
        _listed(always),
        _listed(never),
        _listed(only),
        remove,
        _listed(never_if),
        _listed(review_if),
    )
    if wanted != analysis.spec.rules:
        analysis = set_rules(analysis, wanted)
    rows = [
        (number, str(one.rule), one.decides, len(one.against_model[0]), len(one.against_labels[0]))
        for number, one in enumerate(effects_of_rules(analysis), 1)
    ]
    return pd.DataFrame(rows, columns=["number", "rule", "decides", "against_model", "against_labels"])


def choose_values(project: Location, rules: Mapping[str, str], *, dated_by: str | None = None) -> None:
    """Set how the table of people fills each named column: commonest, newest, source:NAME or omit."""
    chosen = {column: value_rule(rule) for column, rule in rules.items()}
    set_people_rules(open_analysis(Path(project)), chosen, dated_by)


def explain(project: Location, id: str, other: str | None = None) -> pd.DataFrame:
    """A row for each of a record's candidates, or for one pair, with every part of its weight."""
    analysis = open_analysis(Path(project))
    if other is None:
        pairs = [
            pair for one in records_named(analysis, str(id)) for pair in explain_record(analysis, one).pairs
        ]
    else:
        pairs = [explain_pair(analysis, *pair_named(analysis, str(id), str(other)))]
    return pd.DataFrame(
        {
            "id_a": one.records[0].id,
            "id_b": one.records[1].id,
            "fate": one.listed.fate,
            "weight": one.listed.weight,
            "probability": one.listed.probability,
            "missed_by": "; ".join(one.missed_by),
            **{f"weight_{step.name}": step.weight for step in one.steps},
        }
        for one in pairs
    )


def diff(old: Location, new: Location) -> pd.DataFrame:
    """The links gained and lost between two exported folders."""
    found = export_differences(Path(old), Path(new))
    _warn(found.warnings)
    return found.table.to_pandas()


def import_pairs(
    pairs: Table,
    a: Table,
    b: Table | None = None,
    *,
    project: Location,
    id_column: str | None = None,
    id_a: str | None = None,
    id_b: str | None = None,
    score: str | None = None,
    scale: Scale | None = None,
    first_dataset: str | None = None,
    cardinality: Cardinality | None = None,
) -> None:
    """Make a project from Splink's predictions, or from any table of id, id and score.

    `id_a`, `id_b` and `score` name columns of `pairs`, where their own names do not make them plain.
    """
    check_choice("scale", scale, (None, *get_args(Scale)))
    spec = spec_with_options(None, id_column=id_column, cardinality=cardinality)
    columns = PairColumns(id_a, id_b, score, scale, first_dataset)
    with _as_files() as file:
        paths = file(a, "a"), None if b is None else file(b, "b")
        done = importer.import_pairs(
            read_pair_table(file(pairs, "pairs")), columns, *paths, spec, Path(project)
        )
    _warn([*done.left_out, *done.analysis.warnings])


def sample(project: Location, *, size: int) -> pd.DataFrame:
    """The next pairs worth labelling, with both records and an empty column `label` to fill in."""
    if operator.index(size) < 1:
        raise PairdeskError("A sample's size must be at least 1.")
    with TemporaryDirectory(prefix="pairdesk-") as folder:
        path = Path(folder, "sample.parquet")
        write_sample(open_analysis(Path(project)), operator.index(size), path)
        return pd.read_parquet(path)


def import_labels(project: Location, labels: Table, *, reviewer: str, known: bool = False) -> int:
    """Record a table of id_a, id_b and label (match, nonmatch or unsure); give how many labels are new.

    `known` answers are certain: they are rulings, and none waits for one.
    """
    with _as_files() as file:
        done = label_files.import_labels(Path(project), file(labels, "labels"), reviewer, known=known)
    _warn(done.notes)
    return done.new


def refit(project: Location, *, label_weight: float | Literal["auto"] | None = None) -> None:
    """Fit again with every label so far. `label_weight` is λ, from 0 to 1; None keeps the last choice."""
    if label_weight not in (None, "auto") and (isinstance(label_weight, str) or not 0 <= label_weight <= 1):
        raise PairdeskError(f'label_weight is a number from 0 to 1, or "auto"; not {label_weight!r}.')
    analysis = open_analysis(Path(project))
    model = analysis.spec.model
    if label_weight is not None:
        model = replace(model, label_weight=None if label_weight == "auto" else float(label_weight))
    _warn(fitting.refit(analysis, model).warnings)


def results(
    project: Location,
    *,
    rule: RuleName = "cutoffs",
    false_match_rate: float | None = None,
    evidence: bool = False,
    trial: bool = False,
    to: str | None = None,
    overwrite: bool = False,
) -> Results:
    """The links by a decision rule. `false_match_rate` moves the upper cutoff, for this result only.

    With `evidence`, each pair also has its level on every field, and the blocking passes that found it. The
    project remembers the person numbers, as for an export, unless this is a `trial`. With `to`, a database's
    URL#TABLE, the links are written there too; `overwrite` lets them replace a table.
    """
    check_choice("rule", rule, RULE_NAMES)
    if false_match_rate is not None and rule != "cutoffs":
        raise PairdeskError(f"false_match_rate goes with the rule cutoffs, not {rule}.")
    analysis = open_analysis(Path(project))
    check_evidence(analysis, evidence)
    rate = None if false_match_rate is None else float(false_match_rate)
    decision = decide(analysis, Rule(rule, false_match_rate=rate))
    tables = dict(result_tables(analysis, decision, evidence=evidence))
    if to is not None:
        write_links(analysis, tables["links"], database_table(to), overwrite)
    numbering = give_numbers(analysis, number_people(analysis, decision, trial=trial))
    tables |= people_tables(analysis, numbering)
    every = analysis.a.columns.column_names, analysis.b.columns.column_names
    tables["people"] = people_table(analysis, numbering, every)
    frames = {name: table.to_pandas() for name, table in tables.items()}
    summary = summarise(analysis, decision)
    summary["numbers"] = numbering.figures
    summary["warnings"] += [*numbering.warnings, *people_warnings(analysis)]
    note_published(analysis, numbering)
    return Results(
        links=frames["links"],
        review=frames["review"],
        clusters=frames["clusters"] if analysis.deduplicating else None,
        summary=summary,
        household_links=frames.get("household_links"),
        entities=frames["clusters"],
        people=frames["people"],
        entity_changes=frames.get("entity_changes"),
    )


def release(
    project: Location,
    *,
    study: str,
    source: str | None = None,
    columns: Sequence[str] = (),
    month: Sequence[str] = (),
    year: Sequence[str] = (),
    insist: Sequence[str] = (),
    linkages: int = 0,
    rule: RuleName = "cutoffs",
) -> Release:
    """One row for each person of a source, under the study's own number, with the columns that are named.

    Those in `month` and `year` are dates to cut short; those in `insist` are released though they identify.
    """
    check_choice("rule", rule, RULE_NAMES)
    analysis = open_analysis(Path(project))
    chosen = columns_named(source_columns(analysis), *map(_listed, (columns, month, year, insist)))
    made = make_release(analysis, ReleaseOptions(study, source, chosen, operator.index(linkages), Rule(rule)))
    drawn = None if made.linkages is None else made.linkages.to_pandas()
    return Release(table=made.table.to_pandas(), linkages=drawn, remarks=made.remarks)


def crosswalk(project: Location, *, study: str) -> pd.DataFrame:
    """The study_number, id and source of each record that has been released to the study."""
    return study_numbers.crosswalk(open_analysis(Path(project)), study).to_pandas()


def erase(
    project: Location, ids: Sequence[str], *, analyst: str, person: bool = False, dry_run: bool = False
) -> pd.DataFrame:
    """Take records out of the project and its history, for good; give them. With `person`, all of theirs.

    A `dry_run` only gives them. A warning says what cannot be reached.
    """
    analysis = open_analysis(Path(project))
    plan = erasing.plan_erasure(analysis, list(map(str, _listed(ids))), person)
    if not dry_run:
        erasing.erase(analysis, plan, analyst)
    _warn([f"Erasure cannot reach {'; '.join(plan.out_of_reach)}."])
    return pd.DataFrame(
        [(one.source, one.id, one.is_present) for one in plan.records], columns=["source", "id", "in_files"]
    )


def changed(
    project: Location, *, same: Sequence[str] = (), different: Sequence[str] = (), reviewer: str = ""
) -> pd.DataFrame:
    """The records that may no longer be the same person's, after any answers that are given about them."""
    analysis = open_analysis(Path(project))
    if len(same) or len(different):
        analysis = answer_changes(
            analysis, named_answers(analysis, _listed(same), _listed(different)), reviewer
        )
    rows = [(one.source, one.id, one.answer, one.changes) for one in changed_records(analysis)]
    return pd.DataFrame(rows, columns=["source", "id", "answer", "changes"])


def token_key(out: Location, *, spec: Location | None = None) -> None:
    """Write a new secret for `tokens`, with the fields of a spec file or else the usual ones."""
    make_key(None if spec is None else read_spec(Path(spec)).fields, Path(out))


def tokens(
    records: Table,
    *,
    key: Location,
    id_column: str | None = None,
    person: str | None = None,
    crosswalk: Location | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
) -> pd.DataFrame:
    """The records' ids and keyed tokens, for `link`. `columns` says where some of the key's fields are.

    With `crosswalk`, a file that stays at home, the ids are random stand-ins.
    """
    check_choice("date_order", date_order, (None, *get_args(DateOrder)))
    with _as_files() as file, TemporaryDirectory(prefix="pairdesk-") as folder:
        out, kept = Path(folder, "tokens.parquet"), None if crosswalk is None else Path(crosswalk)
        source = Source(id_column, person_column=person, date_order=date_order)
        made = make_tokens(file(records, "records"), source, Path(key), out, kept, columns)
        _warn(made.remarks[-1:] if () in made.columns.values() else ())
        return pd.read_parquet(out)


def simulate(*, records: int, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Two census-like tables of simulated people, and their true matches (id_a, id_b)."""
    made = simulator.simulate(records, seed)
    return made.a.to_pandas(), made.b.to_pandas(), made.truth.to_pandas()


@contextmanager
def _as_files() -> Iterator[Callable[[Table, str], Origin]]:
    """Frames go through the readers of files, so that they get the same checks and the same results."""
    with TemporaryDirectory(prefix="pairdesk-") as folder:

        def file(table: Table, name: str) -> Origin:
            if not isinstance(table, pd.DataFrame):
                return origin(table)
            path = Path(folder, f"{name}.parquet")
            pyarrow.parquet.write_table(_to_arrow(table), path)
            return path

        yield file


def _to_arrow(frame: pd.DataFrame) -> pa.Table:
    """A named index is a column. Arrow takes no column of mixed types, so Python objects become text."""
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    columns = (
        column.map(cell_text, na_action="ignore").astype("string") if column.dtype == object else column
        for _, column in frame.items()
    )
    return pa.table([pa.array(column) for column in columns], names=list(map(str, frame.columns)))


def _listed(texts: Sequence[str] | None) -> Sequence[str]:
    return [texts] if isinstance(texts, str) else texts or ()


def _for_frames(tables: Sequence[Table], spec: Spec) -> Spec:
    """What a spec says of a file's format does not apply to a frame."""

    def suited(source: Source, table: Table) -> Source:
        kept = Source(source.id_column, date_order=source.date_order, person_column=source.person_column)
        return kept if isinstance(table, pd.DataFrame) else source

    named = zip(spec.sources, chain(tables, repeat(tables[-1])), strict=False)
    sources = tuple(replace(one, read=suited(one.read, table)) for one, table in named)
    return replace(spec, a=suited(spec.a, tables[0]), b=suited(spec.b, tables[:2][-1]), sources=sources)


def _reading_notes(analysis: Analysis) -> Iterator[str]:
    yield from set_up_notes(analysis.a, None if analysis.deduplicating else analysis.b, analysis.spec.fields)
    for table in dict.fromkeys((analysis.a, analysis.b)):
        yield from (f"{table.name}: {note}" for note in table.notes)
        if table.source.id_column is None:
            yield f"{table.name} has no id column, so its ids are row numbers from 1: row-1, row-2 and so on."
        elif not table.stacked and table.source.id_column not in (
            "id",
            analysis.spec.a.id_column,
            analysis.spec.b.id_column,
        ):
            yield f'The records of {table.name} are known by "{table.source.id_column}".'


def _warn(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=3)
