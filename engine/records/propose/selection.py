"""From every column of the files to the few pairs of columns that are worth comparing."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from engine.progress import Progress
from engine.records.propose.alternatives import NO_MAIN_COLUMN, set_aside, with_alternatives
from engine.records.propose.candidates import Candidate, Pair, column_candidates, own_pair
from engine.records.propose.evidence import ENOUGH, MOSTLY
from engine.records.propose.headings import Hint
from engine.records.propose.pairing import by_evidence, by_looks
from engine.records.propose.placeholders import without_placeholders
from engine.records.propose.points import with_points, with_points_aligned
from engine.records.propose.profile import overlap, sample_of
from engine.records.propose.readings import best_reading, readings
from engine.records.propose.recognition import TIMES, recognise
from engine.records.propose.repetition import without_repetition
from engine.records.propose.reshaping import in_parts, with_names_joined
from engine.records.propose.seed_matches import SeedMatches, SeedSearch, overlaps, without_relatives
from engine.records.propose.settling import with_settled_kinds
from engine.records.propose.stand_ins import stand_in_names, without_stand_in_times
from engine.records.propose.texts import with_texts_pooled, with_whole_names
from engine.records.propose.usefulness import (
    UNPROVEN,
    may_part_relatives,
    prior_odds,
    why_never_telling,
    why_unrelated,
    why_useless,
)
from engine.records.table import RecordTable
from engine.spec.kinds import NAME_KINDS

MOST_FIELDS = 14  # more add little but dependence, and leave the analyst room under the spec's limit
MOST_IF_LAST_RESORT = 40  # columns of a file that are tried for seeds
FEWEST_STAND_INS = {"given-name": 2, "surname": 4}  # a real surname is replaced too, at marriage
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
        offered = self._offered(progress)
        progress("Pairing the columns", None)
        pairs = self._paired(offered)
        related = []
        for done, pair in enumerate(pairs):
            progress("Weighing the columns", done / len(pairs))
            if self._earns_a_place(pair, pairs):
                related.append(pair)
        best = with_settled_kinds(self._best(with_texts_pooled(related, offered, self.seeds)))
        self.pairs = with_alternatives(best, offered, self._aside, partial(self._seeds_without, pairs=pairs))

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
        whole = list(map(recognise, whole))  # which finds the full names that no list has
        has_full_names = self._b is not None and any(one.content == "full-name" for one in whole[0])
        parts = [in_parts(whole[0], in_parts(whole[1]) if has_full_names else ())]
        parts += [in_parts(second, parts[0]) for second in whole[1:]]
        offered = [
            self._usable(side, without_placeholders(recognise(some))) for side, some in enumerate(parts)
        ]
        if self._b is not None:
            offered = [with_names_joined(*offered), with_names_joined(*offered[::-1])]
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
        alike = self._by_looks(likely)
        entropy = -sum(
            np.log(pair[0].tally.chance) for pair in alike if pair[0].recognised or overlaps(*pair)
        )
        self._last_resort = entropy < np.log(max(len(some[0].sample) if some else 1 for some in offered))
        if self._last_resort:  # the likely columns cannot even tell the records apart
            ranked = (sorted(some, key=lambda one: (prior_odds(one) <= 1, one.weakness)) for some in offered)
            alike = self._by_looks([some[:MOST_IF_LAST_RESORT] for some in ranked])
        first = [readings(*pair)[0] for pair in alike]
        pairs = with_whole_names(first, offered)
        self._search = SeedSearch(self._a, self._b or self._a, without_repetition(pairs)[0])
        for side, some in enumerate(offered):
            self.reasons |= {
                (side, name): UNPROVEN
                for one in some
                if one not in likely[side]
                for name in one.recipe.columns
            }
        whole = [pair for pair in pairs if pair not in first]
        free = [
            [
                one
                for one in some
                if one.content == "name-suffix"
                or all(one.column not in pair[side].recipe.columns for pair in whole)
            ]
            for side, some in enumerate(offered)
        ]
        alike = [pair for pair in alike if pair[0] in free[0] and pair[1] in free[-1]]
        self.seeds = without_relatives(self._search.matches, pairs)
        pairs = [pair for pair in whole + self._by_evidence(free, alike) if self._is_telling(pair)]
        return [self._without_stand_ins(pair, pairs) for pair in pairs]

    def _by_looks(self, columns: list[list[Candidate]]) -> list[Pair]:
        pairs = [(one, one) for one in columns[0]] if self._b is None else by_looks(*columns)
        return [pair for pair in pairs if pair[0].kind == "place" or self._is_telling(pair)]

    def _by_evidence(self, columns: list[list[Candidate]], alike: list[Pair]) -> list[Pair]:
        seeds = self.seeds if len(self.seeds) >= ENOUGH else self._search.matches
        if self._b is None:
            events = [one for one in columns[0] if one.content in TIMES]
            tried = columns[0] if self._search.matches else [one for one, _ in alike]
            return [best_reading(readings(one, one, events), self.seeds) for one in tried]
        pairs = by_evidence(columns[0], columns[1], seeds, alike)
        for side in (0, 1):  # a birth surname stands in for the surname, and may also meet a father's
            others = [
                one for one in columns[1 - side] if all(one.origin != pair[1 - side].origin for pair in pairs)
            ]
            left, right = (others, self._aside[1]) if side else (self._aside[0], others)
            pairs += by_evidence(left, right, seeds)
        return pairs

    def _is_telling(self, pair: Pair) -> bool:
        return self._unless(why_never_telling(pair, self._a, self._b), pair)

    def _seeds_without(self, pair: Pair, pairs: list[Pair]) -> SeedMatches:
        return without_relatives(self._search.without(pair), [other for other in pairs if other is not pair])

    def _without_stand_ins(self, pair: Pair, pairs: list[Pair]) -> Pair:
        if pair[0].content in TIMES and prior_odds(pair[0]) > 1:
            return without_stand_in_times(pair, self._search.without(pair))
        if pair not in (own_pair(pairs, "given-name"), own_pair(pairs, "surname")):
            return pair
        seeds = self._seeds_without(pair, pairs)
        names = [
            one.tally.values
            for other in pairs
            for one in other
            if one.kind in ("given-name", "surname") and one.kind != pair[0].kind
        ]
        found = stand_in_names(
            *seeds.cells(*pair), pa.concat_arrays([pa.array([""]), *names]), FEWEST_STAND_INS[pair[0].kind]
        )
        left, right = (one.with_missing(found) for one in pair)
        return left, right

    def _earns_a_place(self, pair: Pair, pairs: Sequence[Pair]) -> bool:
        if pair[0].kind == "name-suffix" and not any(other[0].kind in NAME_KINDS for other in pairs):
            return False  # an author's
        if any(pair is own_pair(pairs, content) for content in PARTS_RELATIVES):
            return True
        if pair is own_pair(pairs, "full-name") and not own_pair(pairs, "given-name"):
            return True
        if pair[0].is_hashed and len(pairs) <= MOST_FIELDS:
            return True  # any may be a given name, which parts the relatives who pass for seeds
        if pair is (own_pair(pairs, "organisation") or own_pair(pairs, "title")) and not own_pair(
            pairs, "surname"
        ):
            return True  # the name of a thing: seeds found without it may only share its address or its price
        could_be_given = pair[0].content == "text" and not own_pair(pairs, "given-name")
        if could_be_given and all(one.recognised for one in pair) and overlaps(*pair):
            return True
        if self._b is None and may_part_relatives(pair[0]):
            return True
        if (
            self._last_resort
            and pair[0].kind == "category"
            and len(pairs) <= MOST_FIELDS
            and overlap(pair[0].tally, pair[1].tally) > MOSTLY
        ):
            return True  # seeds found by so little are mostly false, and there is room for the model to judge
        seeds = self._search.without(pair)
        seeds = self.seeds if seeds is self._search.matches else without_relatives(seeds, pairs)
        return self._unless(why_unrelated(pair, seeds, self._last_resort), pair)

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
        seen = self.seeds.agreement(pair)
        filled = np.prod([one.tally.filled / one.tally.records for one in pair])
        return float(
            seen.weight * seen.pairs / len(self.seeds)
            if len(self.seeds) >= ENOUGH
            else -np.log(max(seen.chance, 1 / sum(one.tally.records for one in pair) ** 2)) * filled
        )

    def _unless(self, reason: str | None, pair: Pair) -> bool:
        """Whether there is no reason to leave a pair out. If there is one, it is noted."""
        if reason:
            self.reasons |= {(side, name): reason for side in (0, 1) for name in pair[side].recipe.columns}
        return not reason
