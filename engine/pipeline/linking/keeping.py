"""What linking again keeps of the analyst's work, and what it says of the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from engine.compare.rule_book import RuleBook
from engine.errors import PairdeskError
from engine.pipeline.linking.kept_deliveries import keep_deliveries
from engine.pipeline.linking.record_ids import with_earlier_ids
from engine.pipeline.linking.sources import Files
from engine.pipeline.project.erasure.returns import as_erased
from engine.pipeline.project.labels import read_ledger
from engine.pipeline.project.lineage import key_for, key_of
from engine.pipeline.project.repair import repair
from engine.plural import counted
from engine.progress import Progress, silent
from engine.records.households import files_with_ids
from engine.records.table import RecordTable, name_key
from engine.review.acceptance import band_tests
from engine.spec.edits import with_fields
from engine.spec.fields import Field
from engine.spec.linkage import SPEC_VERSION, Spec, check_spec, read_spec
from engine.spec.model import COMPARED_MODELS
from engine.store.project import Project, State


@dataclass
class Keeping:
    """`earlier` is the project's state, if it has one."""

    project: Project
    earlier: State | None
    kept: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)  # these become warnings

    @classmethod
    def of(cls, project: Project, progress: Progress = silent) -> "Keeping":
        project.check_can_hold_project()
        damage = repair(project, progress)
        return cls(project, project.state() if project.exists() else None, lost=list(damage))

    @property
    def revision(self) -> int:
        return self.earlier.revision if self.earlier else 0

    def set_up(self) -> Spec:
        """The project's own set-up, or its spec.toml if that was edited, less what was only proposed."""
        if (earlier := self.earlier) is None or earlier.spec.model.name not in COMPARED_MODELS:
            return Spec(SPEC_VERSION)
        spec, path = earlier.spec, self.project.spec_path
        if path.exists() and (edited := read_spec(path)) != spec:
            self.kept.append(f"Used {path.name} as it was edited.")
            return edited
        if "passes" in earlier.proposed:
            spec = replace(spec, passes=())
        if (
            "fields" in earlier.proposed
            and not spec.passes
            and not spec.rules
            and with_fields(spec, ()).model == spec.model
        ):
            return replace(spec, fields=(), households=None)
        self.kept.append("Kept the project's set-up. To have one proposed afresh, add --fresh.")
        return spec

    def fitted_to(self, spec: Spec, a: RecordTable, b: RecordTable | None) -> Spec:
        """A kept set-up, without the fields whose columns these files lack."""
        turned = tuple(replace(one, a=one.b or one.a, b=one.b and one.a) for one in spec.fields)
        usable = max(
            (
                [one for one in fields if _has_columns(one, a, b)]
                for fields in (spec.fields, turned)[: 1 + bool(b)]
            ),
            key=len,
        )
        homes = spec.households
        if homes and (b or a.stacked) and not all(_holds(*file) for file in files_with_ids(a, b, homes)):
            self.lost.append("The households were not kept, since the files lack the columns of their ids.")
            spec = replace(spec, households=None)
        if len(usable) == len(spec.fields):
            return replace(spec, fields=tuple(usable))
        if 2 * len(usable) < len(spec.fields):
            self.lost.append(
                "The files lack most columns of the project's set-up, so a new one was proposed."
            )
            return replace(with_fields(spec, ()), passes=(), households=None)
        fewer, names = with_fields(spec, tuple(usable)), [one.name for one in usable]
        gone = ", ".join(one.name for one in spec.fields if one.name not in names)
        self.lost.append(f"Fields that could not be kept, since the files lack their columns: {gone}.")
        if len(fewer.passes) < len(spec.passes):
            self.lost.append("The blocking passes used them, so new ones were proposed.")
            return replace(fewer, passes=())
        return fewer

    def with_rules(self, spec: Spec, a: RecordTable, b: RecordTable | None) -> Spec:
        """The project's rules go on unless the spec has its own. Refuses any of those that cannot apply."""
        earlier, rules = self.earlier.spec.rules if self.earlier else (), []
        for rule in spec.rules or earlier:
            try:
                check_spec(alone := replace(spec, rules=(rule,)))
                _ = RuleBook(alone, a, b or a).demanded
                rules.append(rule)
            except PairdeskError:
                if rule not in earlier:
                    raise
        self.lost += [
            f'Rule {at}, "{rule.in_words("…")}", was not kept: it does not fit this set-up or these files.'
            for at, rule in enumerate(earlier, 1)
            if rule not in rules
        ]
        if count := sum(rule in earlier for rule in rules):
            self.kept.append(f"Kept {counted(count, 'rule')}.")
        return replace(spec, rules=tuple(rules))

    def with_deliveries(self, a: RecordTable, b: RecordTable | None, spec: Spec) -> Files:
        """The files, known by the ids that they had, and with what was delivered that they lack."""
        if self.earlier is None:
            return a, b
        given = with_earlier_ids((a, b), spec, self.project, self.earlier)
        a, b = as_erased(self.project, given[0]), given[1] and as_erased(self.project, given[1])
        if (a, b) != given:
            self.kept.append("Left out the records that were erased.")
        found = keep_deliveries(self.project, self.earlier, a, b)
        self.kept += found.kept
        self.lost += found.lost
        return found.a, found.b

    def state(self, new: State, a: RecordTable, b: RecordTable | None) -> State:
        """`new`, with the cutoffs and deliveries that still apply, and with what was said of them."""
        if (earlier := self.earlier) is not None:
            unedited = [
                part for part in earlier.proposed if getattr(earlier.spec, part) == getattr(new.spec, part)
            ]
            deliveries = earlier.deliveries if key_for(a, b) == key_of(earlier) else ()
            new = replace(
                self._with_cutoffs(new, earlier),
                proposed=tuple(sorted({*new.proposed, *unedited})),
                deliveries=deliveries,
                deliveries_fitted=len(deliveries),
            )
        return replace(new, kept=tuple(self.kept), file_warnings=(*self.lost, *new.file_warnings))

    def _with_cutoffs(self, new: State, earlier: State) -> State:
        if not earlier.cutoffs_chosen:
            return new
        cutoffs = f"{earlier.cutoffs.lower:g} and {earlier.cutoffs.upper:g}"
        ledger = read_ledger(self.project.folder, earlier.records_b is None)
        bands = sum(bool(test.decision and test.decision.accepted) for test in band_tests(ledger))
        if new.spec.model.name != earlier.spec.model.name or new.cutoffs_chosen:
            self.lost.append(
                f"The cutoffs that were set by hand, {cutoffs}, were not kept, since this is another model."
                + " Nor were the accepted bands." * bool(bands)
            )
            return new
        self.kept.append(f"Kept the cutoffs that were set by hand, {cutoffs}.")
        if bands:
            self.kept.append(
                f"They hold {counted(bands, 'accepted band')}. If the files or fields have changed, "
                "other pairs now have those weights, so sample again."
            )
        return replace(new, cutoffs=earlier.cutoffs, cutoffs_chosen=True)


def _holds(table: RecordTable, columns: Sequence[str]) -> bool:
    return set(map(name_key, columns)) <= set(map(name_key, table.columns.column_names))


def _has_columns(one: Field, a: RecordTable, b: RecordTable | None) -> bool:
    if a.stacked:
        own = ((file.columns, one.a.of_source(file.name).all_columns) for file in a.stacked)
        return all(set(map(name_key, wanted)) <= set(map(name_key, has)) for has, wanted in own)
    return _holds(a, one.a.all_columns) and (b is None or _holds(b, (one.b or one.a).all_columns))
