"""Real-looking values that are written for what is not known: Baby, John Doe, or an age of 40.

Holders of any common name differ in everything else, so these need other tests than placeholders do.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import bdtr

from engine.arrays import Floats, Ints
from engine.records.clean import text
from engine.records.clean.known_names import known_names
from engine.records.clean.words import spellings, word_lines
from engine.records.propose.candidates import Candidate, Pair, own_column
from engine.records.propose.evidence import ENOUGH, gaps_between
from engine.records.propose.recognition import NAMES, TIMES
from engine.records.propose.seed_matches import SeedMatches
from engine.records.table import BLANK_CODE
from engine.spec.kinds import KINDS

FALSE_ALARM = 0.02  # the chance, in a column, of taking a real name for a stand-in
OWNS_THE_NAME = 0.25  # of a surname's holders have one given name, as those of no common surname do
OVER_CHANCE = 5  # times as many holders as the two names would have together by chance
NAMESAKES = 6  # records, and different people; a line of fathers and sons is shorter
NAMESAKES_IF_UNDATED = 3  # different people, where their birth dates are guesses too, in round years
GUESSED = 0.8  # of those dates are 1 January
HOLDERS_COMPARED = 100  # each with each
SLIP_IN_YEARS = 2  # between two records of one person
TELLING = 0.05  # the most at which strangers agree on a column that can show two records to be of one person


def stand_in_names(x: pa.Array, y: pa.Array, other_names: pa.Array, fewest: int) -> list[str]:
    """Words such as BABY, given the names of seed matches that were found without them.

    Where one record has such a word, the other has any name at all. A nickname leads to one name, and a
    misspelling keeps its first letter. The word must be seen at least `fewest` times.
    """
    own, partners = (np.array(pa.concat_arrays(two).to_pylist(), object) for two in ([x, y], [y, x]))
    alike = np.array([one[0] == other[0] for one, other in zip(own, partners, strict=True)], bool)
    real = np.asarray(
        pc.is_in(pa.concat_arrays([x, y]), pa.concat_arrays([*known_names(), other_names])), bool
    )
    tried = [word for word, count in Counter(own[~real]).items() if count >= fewest and len(word) > 1]
    both_real = real & np.roll(real, len(x))
    usually = (alike[both_real].sum() + 1) / (both_real.sum() + 2)

    def stands_in(word: str) -> bool:
        held = own == word
        strangers = Counter(partners[held & ~alike])
        varied = bool(strangers) and max(strangers.values()) <= strangers.total() / 2
        rarely_alike = bdtr(alike[held].sum(), held.sum(), usually) < FALSE_ALARM / len(tried)
        return varied and rarely_alike and alike[held].mean() < usually / 2

    return sorted(filter(stands_in, tried))


def without_stand_in_times(pair: Pair, seeds: SeedMatches) -> Pair:
    """Blank an age or a date whose holders' matches have any other. The seeds were found without it."""
    filled = np.flatnonzero(
        np.all([np.asarray(pc.not_equal(seeds.side(at, pair[at]), ""), bool) for at in (0, 1)], axis=0)
    )
    if len(filled) < ENOUGH:
        return pair
    gaps = gaps_between(*seeds.cells(*pair), pair[0].kind)
    near = gaps <= SLIP_IN_YEARS * (365 if KINDS[pair[0].kind].form == "date" else 1)
    typed = [
        text.fold(table.columns[one.column].take(filled).combine_chunks()).to_numpy(zero_copy_only=False)
        for table, one in zip((seeds.a, seeds.b), pair, strict=True)
    ]

    def without(one: Candidate, sides: list[np.ndarray]) -> Candidate:
        counts = Counter(np.concatenate(sides)) if one.recipe.derive != "date-from-parts" else Counter()
        found, usual = [], np.median([count for _, count in counts.most_common(NAMESAKES * 3)] or [0])
        for value in (value for value, count in counts.items() if count > max(2, 1.5 * usual)):
            held = np.any([side == value for side in sides], axis=0)
            usually = near[~held].mean() if not held.all() else 0
            if near[held].mean() < usually / 2 and bdtr(
                near[held].sum(), held.sum(), usually
            ) < FALSE_ALARM / len(counts):
                found.append(value)
        return one.changed(missing=(*one.recipe.missing, *sorted(found))) if found else one

    if pair[0] is pair[1]:
        return (without(pair[0], typed),) * 2
    return without(pair[0], typed[:1]), without(pair[1], typed[1:])


def without_stock_names(columns: Sequence[Candidate]) -> list[Candidate]:
    """Blank the names in records such as John Doe's, and their birth dates too if those are guesses."""
    given, surname = own_column(columns, "given-name"), own_column(columns, "surname")
    if not given or not surname or not len(rows := _nameless(given, surname, columns)):
        return list(columns)
    names = list(dict.fromkeys((given.column, surname.column)))
    typed = (text.fold(given.sample.columns[name].take(rows).combine_chunks()).to_pylist() for name in names)
    sets = tuple(tuple(zip(names, cells, strict=True)) for cells in sorted(set(zip(*typed, strict=True))))
    return [
        one.changed(missing_when=sets)
        if (one.content in NAMES and one.column in names) or _are_guesses(one, rows)
        else one
        for one in columns
    ]


def _nameless(given: Candidate, surname: Candidate, columns: Sequence[Candidate]) -> Ints:
    """The rows whose full name is a well-known stand-in, or is held by too many strangers for chance."""
    full = pc.binary_join_element_wise(given.cells, surname.cells, " ")
    found = [" ".join(line) for line in word_lines("stock-names")]
    first, last = given.codes.astype(np.int64) + 1, surname.codes + 1  # 0 is blank
    _, row, name, count = np.unique(first * (last.max() + 1) + last, True, True, True)
    with_given, with_surname = np.bincount(first)[first[row]], np.bincount(last)[last[row]]
    # Beside a surname of "unknown", it is the given name that is seldom seen anywhere else.
    owned = np.where(last[row] > 0, count > OWNS_THE_NAME * with_surname, count > with_given / 2)
    common = (count >= NAMESAKES) & (count > OVER_CHANCE * with_given * with_surname / len(full))
    details = [
        _details(one)
        for one in columns
        if one.content not in NAMES
        and (one.tally.chance < TELLING or one.content in TIMES)
        and (one.recognised or one.content not in TIMES)
    ]
    # No one is called Female, so it takes far less to show that Female Unidentified is not one person.
    is_sex = np.asarray(pc.is_in(given.cells, pa.array(list(spellings("sexes")))), bool)
    with_sex = np.bincount(last, is_sex)[last[row]]
    for at in np.flatnonzero(is_sex[row] & (count > 1) & (with_sex > with_surname / 2)):
        if _strangers(np.flatnonzero(is_sex & (last == last[row[at]]))[:HOLDERS_COMPARED], details) >= 2:
            found.append(full[row[at]].as_py())
    for at in np.flatnonzero(owned & common & (first[row] > 0)):
        holders = np.flatnonzero(name == at)[:HOLDERS_COMPARED]
        people = _strangers(holders, details)
        if (
            _is_half_of_a_stand_in(given, surname, holders)
            or people >= NAMESAKES
            or (people >= NAMESAKES_IF_UNDATED and any(_are_guesses(one, holders, "[05]") for one in columns))
        ):
            found.append(full[row[at]].as_py())
    return np.flatnonzero(pc.is_in(full, pa.array(found)))


def _is_half_of_a_stand_in(given: Candidate, surname: Candidate, holders: Ints) -> bool:
    """Whether it is no known name, and stands beside a surname that is a placeholder, as in Male Unknown."""
    name, typed = given.cells[holders[0]], surname.sample.columns[surname.column].take(holders)
    is_blanked = pc.is_in(text.fold(typed.combine_chunks()), pa.array(surname.recipe.missing, pa.string()))
    is_known = known_names()[0].index(name).as_py() >= 0
    return pc.mean(is_blanked).as_py() > 0.5 and not is_known


def _details(one: Candidate) -> tuple[Floats, int]:
    """A number for each record, NaN where blank, and how far apart one person's numbers may be."""
    if one.content in TIMES:
        return text.to_numbers(pc.utf8_slice_codeunits(one.cells, 0, 4)), SLIP_IN_YEARS
    return np.where(one.codes == BLANK_CODE, np.nan, one.codes), 0


def _strangers(holders: Ints, details: list[tuple[Floats, int]]) -> float:
    """The effective number of people: one over the share of pairs that nothing shows to be strangers."""
    differ, agree = np.zeros((2, len(holders), len(holders)), bool)
    for numbers, slip in details:
        gaps = np.abs(np.subtract.outer(numbers[holders], numbers[holders]))
        differ, agree = differ | (gaps > slip), agree | (gaps <= slip)
    return float(1 / np.mean(agree | ~differ))


def _are_guesses(one: Candidate, rows: Ints, year_ends: str = "") -> bool:
    is_birth = one.content == "date" and one.recognised
    return (
        is_birth
        and pc.mean(pc.match_substring_regex(one.cells.take(rows), f"{year_ends}-01-01")).as_py() > GUESSED
    )
