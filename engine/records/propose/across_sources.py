"""Proposing the fields of a table that stacks several sources, each with its own layout."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import get_args

from msgspec import structs

from engine.progress import Progress, silent
from engine.records.propose.alignment import Alignment, CommonField
from engine.records.propose.fields import unused_name
from engine.records.propose.selection import MOST_FIELDS
from engine.records.propose.suggest import DateQuestion, LeftOut, Proposal, suggest_fields
from engine.records.sources import unstacked
from engine.records.table import RecordTable, StackedFile, name_key
from engine.spec.fields import Field, Kind
from engine.spec.households import HouseholdSpec
from engine.spec.sources import LACKING, recipes_of, with_recipes
from engine.threads import in_threads

PARTNERS = 3  # of each source, so that the time grows as the sources do and not as their pairs

Trial = tuple[tuple[StackedFile, ...], Proposal]  # two sources, or one against itself


def propose_fields(
    a: RecordTable,
    b: RecordTable | None,
    progress: Progress = silent,
    households: HouseholdSpec | None = None,
) -> Proposal:
    """For one file, two, or a stack of several."""
    if not a.stacked:
        return suggest_fields(a, b, progress, households)
    trials = list(_try_pairs(a, progress, households))
    # What one source alone has would seem to hold between sources, where it is always blank.
    found = [one for one in _aligned(a, trials).fields if one.pairs_of_sources or len(a.stacked) == 1]
    kept = sorted(found, key=lambda one: -one.pairs_of_sources)[:MOST_FIELDS]
    kept.sort(key=lambda one: (get_args(Kind).index(one.field.kind), found.index(one)))
    fields = _as_fields(a, kept)
    return Proposal(
        fields,
        tuple(one.reason for one in kept),
        tuple(_left_out(a, fields, trials)),
        tuple(_questions(a, fields, trials)),
        households or _households(fields, trials),
    )


def with_new_sources(
    stacked: RecordTable, fields: Sequence[Field], new: Sequence[str], progress: Progress = silent
) -> tuple[Field, ...]:
    """The analyst's fields, with recipes found for the `new` sources that lack the columns they name."""
    names = [file.name for file in stacked.stacked]
    unfit = [file.name for file in stacked.stacked if file.name in new and not _fits(file, fields)]
    if not unfit or len(unfit) == len(names):
        return tuple(fields)
    known = [
        CommonField(
            field,
            {
                name: one
                for name, one in recipes_of(field, names).items()
                if one.columns and name not in unfit
            },
        )
        for field in fields
    ]
    found = _aligned(stacked, list(_try_pairs(stacked, progress, None, unfit)), known).fields
    recipes = {one.field: one.recipes for one in reversed(found)}
    return tuple(
        with_recipes(
            field,
            recipes_of(field, names) | {name: recipes.get(field, {}).get(name, LACKING) for name in unfit},
        )
        for field in fields
    )


def _fits(file: StackedFile, fields: Sequence[Field]) -> bool:
    wanted = {name_key(name) for field in fields for name in field.a.of_source(file.name).all_columns}
    return wanted <= set(map(name_key, file.columns))


def _try_pairs(
    stacked: RecordTable, progress: Progress, households: HouseholdSpec | None, wanted: Sequence[str] = ()
) -> Iterator[Trial]:
    """Each source against the richest before it. Their order is by content, so that names change nothing."""
    tables = {file.name: unstacked(stacked, file.name) for file in stacked.stacked}
    files = sorted(
        stacked.stacked,
        key=lambda file: (file.name in wanted, -len(file.columns), -len(tables[file.name]), file.fingerprint),
    )
    pairs: list[tuple[StackedFile, ...]] = [
        (partner, file) for at, file in enumerate(files) for partner in files[: min(at, PARTNERS)]
    ]
    pairs += [(file,) for file in files if file.duplicates]

    def trial(some: tuple[StackedFile, ...]) -> Trial:
        names = [file.name for file in some]
        own = households and households.with_ids(households.ids(names))
        return some, suggest_fields(tables[names[0]], tables[names[1]] if names[1:] else None, silent, own)

    tried = [some for some in pairs if not wanted or some[-1].name in wanted]
    return in_threads(trial, tried, "Proposing fields for each two files", progress)


def _households(fields: Sequence[Field], trials: Sequence[Trial]) -> HouseholdSpec | None:
    """Each source's ids as a trial found them, and the address that most trials found."""
    ids: dict[str, tuple[str, ...]] = {}
    addresses: Counter[tuple[str, ...]] = Counter()
    for files, proposal in trials:
        if homes := proposal.households:
            ids = {file.name: own for file, own in zip(files, homes.ids(), strict=True) if own} | ids
            common = {(one.kind, one.a.of_source(files[0].name).columns): one.name for one in fields}
            tried = {one.name: (one.kind, one.a.columns) for one in proposal.fields}
            if homes.address and all(tried[name] in common for name in homes.address):
                addresses[tuple(common[tried[name]] for name in homes.address)] += 1
    address = max(addresses, key=addresses.__getitem__, default=())
    found = HouseholdSpec(address=address, sources=dict(sorted(ids.items())))
    return found if found.is_complete else None


def _aligned(stacked: RecordTable, trials: Sequence[Trial], known: Sequence[CommonField] = ()) -> Alignment:
    alignment = Alignment({file.name: unstacked(stacked, file.name) for file in stacked.stacked}, known)
    # A trial that had to guess at an order of dates yields to one that did not.
    for doubtful in (False, True):
        for files, proposal in trials:
            guessed = {question.field for question in proposal.questions}
            for field, reason in zip(proposal.fields, proposal.reasons, strict=True):
                if (field.name in guessed) == doubtful:
                    names = [file.name for file in files]
                    recipes = dict(zip(names, (field.a, field.b or field.a), strict=False))
                    alignment.add(CommonField(field, recipes, f"In {' and '.join(names)}: {reason}"))
    return alignment


def _as_fields(stacked: RecordTable, found: Sequence[CommonField]) -> tuple[Field, ...]:
    fields: list[Field] = []
    for one in found:
        name = unused_name(one.field.name, [field.name for field in fields])
        recipes = {file.name: one.recipes.get(file.name, LACKING) for file in stacked.stacked}
        fields.append(with_recipes(structs.replace(one.field, name=name, swaps_with=None), recipes))
    renamed = {one.field.name: field.name for one, field in reversed(list(zip(found, fields, strict=True)))}
    partners = (renamed.get(one.field.swaps_with or "") for one in found)
    return tuple(
        structs.replace(field, swaps_with=None if partner == field.name else partner)
        for field, partner in zip(fields, partners, strict=True)
    )


def _left_out(stacked: RecordTable, fields: Sequence[Field], trials: Sequence[Trial]) -> Iterator[LeftOut]:
    reasons = {
        (files[one.side].name, one.column): one.reason.replace(
            "The other file has no", "No other source has a"
        )
        for files, proposal in reversed(trials)
        for one in proposal.left_out
    }
    for side, file in enumerate(stacked.stacked):
        used = {name for field in fields for name in field.a.of_source(file.name).all_columns}
        for name in file.columns:
            if name not in used:
                yield LeftOut(
                    side, file.file, name, reasons.get((file.name, name), "Other columns say more.")
                )


def _questions(
    stacked: RecordTable, fields: Sequence[Field], trials: Sequence[Trial]
) -> Iterator[DateQuestion]:
    """Those that no trial settled."""
    asked: dict[tuple[str, str], DateQuestion] = {}
    settled = set()
    for files, proposal in trials:
        own = {(files[one.side].name, one.column): one for one in proposal.questions}
        asked |= own
        guessed = {one.field for one in proposal.questions}
        settled |= {
            (file.name, recipe.columns[0])
            for field in proposal.fields
            for file, recipe in zip(files, (field.a, field.b or field.a), strict=False)
            if field.name not in guessed
        }
    for field in fields:
        for side, file in enumerate(stacked.stacked):
            for column in field.a.of_source(file.name).columns[:1]:
                if (file.name, column) in asked.keys() - settled:
                    yield replace(asked[file.name, column], field=field.name, side=side)
