"""Set up: the spec for these files, with its fields proposed unless it has them, and its rules."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from engine.compare.candidates import check_fields
from engine.compare.comparators import comparator_of
from engine.compare.scales import check_comparators
from engine.distributed.cluster import Cluster
from engine.pipeline.linking.plan import Plan
from engine.pipeline.linking.setup import propose_fields
from engine.pipeline.linking.stages.read import Files, read
from engine.progress import Progress
from engine.records.persons import as_one_row
from engine.records.propose.across_sources import with_new_sources
from engine.records.propose.fields import PHRASE_CUTS
from engine.records.repeats import pooled, with_repeats
from engine.spec.fields import Field, Recipe
from engine.spec.linkage import Spec, check_spec
from engine.workers import Workers

_STAGE = "Pairing the columns"
_ADVICE = "Linking on one machine may find more of the matches."


@dataclass(frozen=True, eq=False)
class SetUp:
    """The files, and how they are to be linked."""

    files: Files
    spec: Spec
    proposed: tuple[str, ...] = ()  # "fields" and "passes", where the analyst left them to Pairdesk
    warnings: tuple[str, ...] = ()


def set_up(plan: Plan, files: Files, workers: Workers) -> SetUp:
    spec = plan.spec
    if plan.addition:
        return SetUp(files, spec)
    if plan.new_sources:
        spec = workers.watched(_STAGE, _with_new_sources, files, spec, plan.new_sources)
    if plan.is_kept:
        spec = plan.keeping.fitted_to(spec, files.a, files.b)
    check_spec(spec)
    check_comparators(spec.fields)
    found = SetUp(files, spec) if plan.imported is not None else _with_fields(files, spec, workers)
    if plan.proposes_repeats and (repeats := _with_repeats(plan, found, workers)):
        return repeats
    spec = plan.keeping.with_rules(found.spec, files.a, files.b)
    fields = spec.fields if plan.model else pooled(spec.fields, files.a, files.b)
    if not plan.scheduler:
        spec = replace(spec, fields=fields)
    elif names := [new.name for new, old in zip(fields, spec.fields, strict=True) if new != old]:
        warning = f"On a cluster, only each person's last value is compared for {', '.join(names)}. {_ADVICE}"
        found = dataclasses.replace(found, warnings=(*found.warnings, warning))
    check_spec(spec)
    return dataclasses.replace(found, spec=spec)


def _with_fields(files: Files, spec: Spec, workers: Workers) -> SetUp:
    proposed, warnings = tuple(part for part in ("fields", "passes") if not getattr(spec, part)), []
    if not spec.fields:
        spec = workers.watched(_STAGE, _with_proposal, files, spec)
        if isinstance(workers, Cluster):
            warnings = [warning for one in spec.fields for warning in _changes_for_a_cluster(one)]
            spec = replace(spec, fields=tuple(map(_for_a_cluster, spec.fields)))
    check_fields(spec.fields)
    return SetUp(files, spec, proposed, tuple(warnings))


def _with_repeats(plan: Plan, found: SetUp, workers: Workers) -> SetUp | None:
    """The set-up made anew, if a file plainly repeats people."""
    spec = workers.run(_STAGE, _repeats, found.files, found.spec)
    if spec == found.spec:
        return None
    if spec.cardinality != found.spec.cardinality:
        plan.keeping.kept.append(
            f"{found.files.a.name} plainly repeats people, so the linkage is many-to-one."
        )
    asked = replace(plan.spec, a=spec.a, b=spec.b, sources=spec.sources, cardinality=spec.cardinality)
    plan = dataclasses.replace(plan, spec=asked, proposes_repeats=False)
    return set_up(plan, read(plan, workers), workers)


def _repeats(files: Files, spec: Spec) -> Spec:
    return with_repeats(spec, files.a, files.b)


def _with_new_sources(files: Files, spec: Spec, new: tuple[str, ...], progress: Progress) -> Spec:
    return replace(spec, fields=with_new_sources(as_one_row(files.a), spec.fields, new, progress))


def _with_proposal(files: Files, spec: Spec, progress: Progress) -> Spec:
    proposal = propose_fields(files.a, files.b, progress, spec.households)
    return replace(spec, fields=proposal.settled_fields(), households=spec.households or proposal.households)


def _for_a_cluster(field: Field) -> Field:
    if field.has_several:
        a, b = _single(field.a), field.b and _single(field.b)
        # The digits of several phones would run together into one false number.
        has_lists = field.a.has_lists or (field.b or field.a).has_lists
        field = replace(field, a=a, b=b, kind="text" if has_lists and field.kind == "phone" else field.kind)
    needs_all = comparator_of(field).needs_all_records
    return replace(field, comparator="bigram", cuts=PHRASE_CUTS) if needs_all else field


def _changes_for_a_cluster(field: Field) -> Iterator[str]:
    if field.has_several:
        yield (
            f'The field "{field.name}" is compared by its main column alone, and a list as one text, since '
            f"several values a record do not work on a cluster. {_ADVICE}"
        )
    if comparator_of(field).needs_all_records:
        yield (
            f'The field "{field.name}" is compared by letter pairs, since "{field.comparator}" does not work '
            f"on a cluster. {_ADVICE}"
        )


def _single(recipe: Recipe) -> Recipe:
    return replace(recipe, separators=(), also=(), pooled=False, sources=tuple(map(_single, recipe.sources)))
