"""From every column of the files to the few pairs of columns that are worth comparing."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np
import pyarrow as pa

from engine.progress import Progress
from engine.records.clean.standardise import share_codes
from engine.records.propose.alternatives import NO_MAIN_COLUMN, set_aside, with_alternatives
from engine.records.propose.candidates import Candidate, Pair, column_candidates, own_pair
from engine.records.propose.evidence import ENOUGH, ColumnAgreement
from engine.records.propose.headings import Hint
from engine.records.propose.pairing import likeness, pair_columns
from engine.records.propose.placeholders import without_placeholders
from engine.records.propose.points import with_points, with_points_aligned
from engine.records.propose.profile import sample_of
from engine.records.propose.recognition import TIMES, recognise
from engine.records.propose.reconcile import as_measure, reconcile
from engine.records.propose.repetition import without_repetition
from engine.records.propose.reshaping import as_year, in_parts, with_names_joined, with_times_aligned
from engine.records.propose.seed_matches import SeedMatches, SeedSearch, cells_of, overlaps, without_relatives
from engine.records.propose.stand_ins import stand_in_names
from engine.records.propose.usefulness import (
    UNPROVEN,
    agreement,
    may_part_relatives,
    prior_odds,
    why_never_telling,
    why_unrelated,
    why_useless,
)
from engine.records.table import BLANK_CODE, RecordTable

MOST_FIELDS = 14  # more add little but dependence, and leave the analyst room under the spec's limit
MOST_GUESSES = 20  # of a file, from large families; each is tried against each column of the other
MOST_IF_LAST_RESORT = 40  # of them
SEEDS_SCREENED = 300  # enough to rank the guesses
OUTSHONE = "Enough other columns say more."
# A person's own one of each of these is never crowded out. Relatives differ in the first few, and may be all
# the seed matches that there are, so seeds cannot speak against those.
PARTS_RELATIVES: tuple[Hint, ...] = ("given-name", "name-suffix", "date", "year", "age")
ESSENTIAL: tuple[Hint, ...] = (
    *PARTS_RELATIVES,
    "surname",
    "full-name",
    "identifier",
    "organisation",
    "title",
)


class FieldSelection:
    """The pairs of columns that become fields, and a reason for each column that does not."""

    def __init__(self, a: RecordTable, b: RecordTable | None, progress: Progress) -> None:
        self._a, self._b = a, b
        self.reasons: dict[tuple[int, str], str] = {}  # by file, 0 or 1, and column
        self._likeness = cache(likeness)  # the columns are paired more than once
        offered = self._offered(progress)
        progress("Pairing the columns", None)
        pairs = self._paired(offered)
        related = []
        for done, pair in enumerate(pairs):
            progress("Weighing the columns", done / len(pairs))
            if self._earns_a_place(pair, pairs):
                related.append(pair)
        if b is not None and not any(one.content in TIMES and prior_odds(one) > 1 for one, _ in related):
            related += self._years_in_common(offered, related)
        self.pairs = with_alternatives(
            self._best(related), offered, self._aside, partial(self._seeds_without, pairs=pairs)
        )

    def _offered(self, progress: Progress) -> list[list[Candidate]]:
        """Each file's usable columns, cut into parts and without their placeholders."""
        tables = [self._a] if self._b is None else [self._a, self._b]
        whole = [
            self._usable(side, with_points(column_candidates(sample_of(table), progress)))
            for side, table in enumerate(tables)
        ]
        whole, self._aside = map(list, zip(*map(set_aside, whole, whole[::-1]), strict=True))
        self.reasons |= {
            (side, one.column): NO_MAIN_COLUMN for side, some in enumerate(self._aside) for one in some
        }
        has_full_names = self._b is not None and any(one.content == "full-name" for one in whole[0])
        parts = [in_parts(whole[0], in_parts(whole[1]) if has_full_names else ())]
        parts += [in_parts(second, parts[0]) for second in whole[1:]]
        offered = [
            self._usable(side, without_placeholders(recognise(some))) for side, some in enumerate(parts)
        ]
        if self._b is not None:
            for reshaped in (with_names_joined, with_times_aligned):
                offered = [reshaped(*offered), reshaped(*offered[::-1])]
            offered[1] = with_points_aligned(offered[1], offered[0])
            offered[0] = with_points_aligned(*offered)
        return offered

    def _usable(self, side: int, columns: list[Candidate]) -> list[Candidate]:
        reasons = {one: why_useless(one) for one in columns}
        self.reasons |= {
            (side, name): why for one, why in reasons.items() if why for name in one.recipe.columns
        }
        return [one for one, why in reasons.items() if not why]

    def _paired(self, offered: list[list[Candidate]]) -> list[Pair]:
        """Pair the likely columns, find seed matches by them, and pair all the columns in their light."""
        likely = [[one for one in some if prior_odds(one) > 1] for some in offered]
        guesses = [[one for one in some if prior_odds(one) <= 1] for some in offered]
        pairs = self._pair(likely)
        entropy = -sum(
            np.log(pair[0].tally.chance) for pair in pairs if pair[0].recognised or overlaps(*pair)
        )
        self._last_resort = entropy < np.log(max(len(some[0].sample) if some else 1 for some in offered))
        if self._last_resort:  # the likely columns cannot even tell the records apart
            tried = [sorted(some, key=lambda one: one.weakness)[:MOST_IF_LAST_RESORT] for some in guesses]
            pairs = self._pair([own + more for own, more in zip(likely, tried, strict=True)])
        self._search = SeedSearch(self._a, self._b or self._a, without_repetition(pairs)[0])
        if not self._last_resort:
            tried = self._shortlist(guesses, offered)
        for side, some in enumerate(guesses):
            self.reasons |= {(side, name): UNPROVEN for one in some for name in one.recipe.columns}
        found = self._search.matches if len(self._search.matches) >= ENOUGH else None
        pairs = self._pair([own + more for own, more in zip(likely, tried, strict=True)], found)
        pairs = [self._without_stand_ins(pair, pairs) for pair in pairs]
        self.seeds = without_relatives(self._search.matches, pairs)
        return [(as_measure if self._b is None else reconcile)(*pair, self.seeds) for pair in pairs]

    def _pair(self, columns: list[list[Candidate]], seeds: SeedMatches | None = None) -> list[Pair]:
        pairs = (
            [(one, one) for one in columns[0]]
            if self._b is None
            else pair_columns(columns[0], columns[1], seeds, alike=self._likeness)
        )
        return [pair for pair in pairs if self._unless(why_never_telling(pair, self._a, self._b), pair)]

    def _shortlist(
        self, guesses: list[list[Candidate]], offered: list[list[Candidate]]
    ) -> list[list[Candidate]]:
        """Each file's guesses that agree best with any column of the other, among the seed matches."""
        seeds = self._search.matches
        if not seeds or max(map(len, guesses)) <= MOST_GUESSES:
            return guesses if seeds else [[] for _ in guesses]
        seeds = seeds.where(seeds.surprise >= np.sort(seeds.surprise)[-SEEDS_SCREENED:][0])
        cells = [
            cells_of(table, one)
            for table, some in ((seeds.a, offered[0]), (seeds.b, offered[-1]))
            for one in some
        ]
        codes = np.array(share_codes([(some, np.arange(len(seeds))) for some in cells])[1])
        left, right = np.split(codes, [len(offered[0])])
        evidence = np.zeros((len(left), len(right)))
        for i, one in enumerate(offered[0]):
            filled = (left[i] != BLANK_CODE) & (right != BLANK_CODE)
            agreeing, compared = (filled & (left[i] == right)).sum(axis=1), filled.sum(axis=1)
            for j in [i] if self._b is None else np.flatnonzero(agreeing > one.tally.chance * compared):
                chance = max(one.tally.chance, offered[-1][j].tally.chance)
                evidence[i, j] = ColumnAgreement(
                    agreeing[j] / max(compared[j], 1), chance, compared[j]
                ).log_bayes_factor
        best = [
            dict(zip(some, evidence.max(axis=1 - side, initial=0), strict=True))
            for side, some in enumerate(offered)
        ]
        return [
            sorted(some, key=lambda one: (-of[one], one.weakness))[:MOST_GUESSES]
            for some, of in zip(guesses, best, strict=True)
        ]

    def _seeds_without(self, pair: Pair, pairs: list[Pair]) -> SeedMatches:
        return without_relatives(self._search.without(pair), [other for other in pairs if other is not pair])

    def _without_stand_ins(self, pair: Pair, pairs: list[Pair]) -> Pair:
        if pair not in (own_pair(pairs, "given-name"), own_pair(pairs, "surname")):
            return pair
        seeds = self._seeds_without(pair, pairs)
        names = [
            one.tally.values
            for other in pairs
            for one in other
            if one.kind in ("given-name", "surname") and one.kind != pair[0].kind
        ]
        found = stand_in_names(*seeds.cells(*pair), pa.concat_arrays([pa.array([""]), *names]))
        left, right = (one.with_missing(found) for one in pair)
        return left, right

    def _earns_a_place(self, pair: Pair, pairs: Sequence[Pair]) -> bool:
        if any(pair is own_pair(pairs, content) for content in PARTS_RELATIVES):
            return True
        if pair is (own_pair(pairs, "organisation") or own_pair(pairs, "title")) and not own_pair(
            pairs, "surname"
        ):
            return True  # the name of a thing: seeds found without it may only share its address or its price
        could_be_given = pair[0].content == "text" and not own_pair(pairs, "given-name")
        if could_be_given and all(one.recognised for one in pair) and overlaps(*pair):
            return True
        if self._b is None and may_part_relatives(pair[0]):
            return True
        if self._last_resort and pair[0].kind == "category" and len(pairs) <= MOST_FIELDS:
            return True  # seeds found by so little are mostly false, and there is room for the model to judge
        seeds = self._search.without(pair)
        seeds = self.seeds if seeds is self._search.matches else without_relatives(seeds, pairs)
        return self._unless(why_unrelated(pair, seeds, self._last_resort), pair)

    def _years_in_common(self, offered: list[list[Candidate]], taken: list[Pair]) -> list[Pair]:
        """Dates and ages paired by their years, for when the files have no full date in common."""
        left, right = (
            [
                as_year(one)
                for one in some
                if one.content in TIMES
                and prior_odds(one) > 1
                and all(one.column != pair[side].column for pair in taken)
            ]
            for side, some in enumerate(offered)
        )
        pairs = [reconcile(*pair, self.seeds) for pair in pair_columns(left, right, self.seeds)]
        return [pair for pair in pairs if agreement(pair, self.seeds).log_bayes_factor > 0]

    def _best(self, pairs: list[Pair]) -> list[Pair]:
        kept, repeated = without_repetition(pairs)
        if len(kept) > MOST_FIELDS:
            essential = [own_pair(kept, content) for content in ESSENTIAL]
            kept.sort(key=lambda pair: (pair not in essential, -self._worth(pair)))
        for pair, reason in repeated + [(pair, OUTSHONE) for pair in kept[MOST_FIELDS:]]:
            self._unless(reason, pair)
        return kept[:MOST_FIELDS]

    def _worth(self, pair: Pair) -> float:
        """The weight that a match can expect from it, given its blanks; without seeds, the most possible."""
        seen = agreement(pair, self.seeds)
        filled = np.prod([one.tally.filled / one.tally.records for one in pair])
        return float(
            seen.weight * seen.pairs / len(self.seeds)
            if len(self.seeds) >= ENOUGH
            else -np.log(seen.chance) * filled
        )

    def _unless(self, reason: str | None, pair: Pair) -> bool:
        """Whether there is no reason to leave a pair out. If there is one, it is noted."""
        if reason:
            self.reasons |= {(side, name): reason for side in (0, 1) for name in pair[side].recipe.columns}
        return not reason
