"""Counting what a spec's blocking passes would cost and find, before a linkage is run."""

from dataclasses import dataclass

from engine.pipeline.linking.passes import BlockingReport, assess_passes, propose_passes
from engine.progress import Progress, silent
from engine.records.clean.standardise import standardise
from engine.records.table import RecordTable
from engine.spec.blocking import Pass
from engine.spec.linkage import Spec


@dataclass(frozen=True)
class PassTrial:
    passes: tuple[Pass, ...]
    report: BlockingReport

    @property
    def pairs(self) -> int:
        """Candidate pairs, each counted once however many passes find it."""
        return sum(one.count.new_pairs for one in self.report.passes)

    @property
    def share_kept(self) -> float | None:
        """The estimated share of matches among the candidates; None if no match was seen."""
        found = sum(one.added_matches for one in self.report.passes)
        return found / (found + self.report.missed_matches) if found else None


def try_passes(
    a: RecordTable, b: RecordTable | None, spec: Spec, budget: int | None = None, progress: Progress = silent
) -> PassTrial:
    """Assess the spec's passes. If it has none, they are first proposed, within `budget` pairs."""
    records = standardise(a, b, spec.fields, progress)
    passes = spec.passes or propose_passes(records, seed=spec.seed, budget=budget, progress=progress)
    return PassTrial(
        passes,
        assess_passes(records, passes, seed=spec.seed, cardinality=spec.cardinality, progress=progress),
    )
