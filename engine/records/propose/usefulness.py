"""Whether a column would tell the model anything.

A pair of columns earns its place when its prior odds, times the Bayes factor of its agreement among seed
matches that were found without it, exceed one.
"""

import re

import numpy as np
import pyarrow.compute as pc

from engine.records.clean import text
from engine.records.propose.candidates import Candidate, Pair
from engine.records.propose.evidence import ENOUGH
from engine.records.propose.headings import is_about_another
from engine.records.propose.pairing import same_heading
from engine.records.propose.profile import SAMPLE_SIZE
from engine.records.propose.recognition import TIMES, spans_a_lifetime
from engine.records.propose.seed_matches import SeedMatches, overlaps
from engine.records.read.files import ID_NAME
from engine.records.table import RecordTable, name_key
from engine.spec.kinds import KINDS

EMPTY = "It is empty."
CONSTANT = "Every record has the same value, or none."
DIFFERS = "It differs even between records that plainly match."
UNPROVEN = "Nothing shows that it agrees between records that match."
SPARSE = "It is mostly blank, and what it holds is not known."
NEARLY_ALL = 0.97  # leaves room for typing errors
FEWEST_FOR_A_SHARE = 30  # records, before "nearly all" means anything
FEWEST_SERIALS, SERIALS_TRIED = 5, 1000  # rows
CONSECUTIVE = 0.9  # of the steps between serial numbers, since some rows are deleted
FALSE_SEEDS = 0.1  # the share that may be of one office or day, and not of one person
LEAST_WEIGHT = 0.02  # expected of a match, in natural logs, for faint agreement to be worth a field
LUCK = 2.5  # that weight times the seeds, which a G-test exceeds one time in forty

# Prior odds that a column agrees between records that match.
RECOGNISED_ODDS = 10_000  # some 35 seed matches that all differ outweigh them
LAST_RESORT_ODDS = 20  # for a guess, in files that have nothing better
EVEN_FAMILY = 2.5  # guesses of one kind, at which the odds are even; they fall with the square of the number


def why_useless(one: Candidate) -> str | None:
    tally = one.tally
    if not tally.filled:
        return EMPTY
    if one.kind == "name-suffix":  # one file may have only the fathers
        return None
    if len(tally.values) == 1 and tally.records > 1:
        return CONSTANT
    if tally.counts[0] > NEARLY_ALL * tally.filled > FEWEST_FOR_A_SHARE:
        return "Nearly every record has the same value."
    if ID_NAME.fullmatch(name_key(one.column)) or _counts_rows(one):
        return "It numbers the records, and says nothing about them."
    return None


def why_never_telling(pair: Pair, a: RecordTable, b: RecordTable | None) -> str | None:
    """Why a pair of columns could never agree, or never differ."""
    left, right = pair
    if not (left.tally.filled and right.tally.filled):
        return "Its values cannot be read as the other file's are."
    if left.kind == "name-suffix":
        return CONSTANT if len({*left.tally.values, *right.tally.values}) < 2 else None
    if (
        left.kind == "place"
        and b is not None
        and min(len(a), len(b)) > FEWEST_FOR_A_SHARE
        and not overlaps(*pair)
    ):
        return "The files share none of its values."
    is_code = left.kind in ("identifier", "phone") or (b is None and KINDS[left.kind].form == "code")
    if not is_code or left.recognised or right.recognised:
        return None
    if b is None:
        mine = a.columns[left.column]
        if (
            left.tally.counts[0] == 1
            and pc.count_distinct(mine).as_py() >= pc.sum(pc.not_equal(mine, "")).as_py()
        ):
            return "No two records share a value, so it is probably a record number."
    elif (
        max(len(a), len(b)) <= SAMPLE_SIZE
        and not pc.any(pc.is_in(left.tally.values, right.tally.values)).as_py()
        and not any(one.tally.matching(text.LAST_DIGITS) > NEARLY_ALL for one in pair)
    ):
        return "The files share none of its values, so it is probably a record number."
    return None


def prior_odds(one: Candidate) -> float:
    return RECOGNISED_ODDS if one.recognised else (EVEN_FAMILY / one.family) ** 2


def why_unrelated(pair: Pair, seeds: SeedMatches, last_resort: bool) -> str | None:
    """`seeds` were found without the pair."""
    odds = min(map(prior_odds, pair))
    if odds < 1 and pair[0].kind != "identifier" and any(one.is_sparse for one in pair):
        return SPARSE  # filled by one office or form, whose records would then look alike
    is_guess = not any(one.recognised for one in pair) and len(seeds) >= ENOUGH
    if is_guess and pair[0].sample is not pair[1].sample and same_heading(*pair) < 1:
        odds = min(odds, 1) / (pair[1].family + 1)  # it is the best of so many pairings
    odds = max(odds, LAST_RESORT_ODDS) if last_resort else odds
    # Namesakes may pass for seeds, so only the surest can speak against what would tell namesakes apart.
    surest, among_all = seeds.surest.agreement(pair), seeds.agreement(pair)
    evidence = max(surest.log_bayes_factor, among_all.log_bayes_factor)
    is_faint = (
        among_all.pairs * (among_all.weight - LEAST_WEIGHT) > LUCK
    )  # as among seeds that are mostly false
    if is_guess and among_all.pairs > FEWEST_FOR_A_SHARE and among_all.observed < FALSE_SEEDS:
        return DIFFERS
    if np.log(odds) + evidence > 0 or (odds > 1 and is_faint):
        return None
    return DIFFERS if evidence < 0 else UNPROVEN


def may_part_relatives(one: Candidate) -> bool:
    """Whether a column may be what tells apart relatives, who can pass for seed matches in one file."""
    if one.kind in ("date", "year"):
        return one.recognised or spans_a_lifetime(one)
    personal = one.named or one.content in ("given-name", "sex", "flat", "identifier", *TIMES)
    return one.recognised and personal and not is_about_another(one.column)


def _counts_rows(one: Candidate) -> bool:
    if (
        len(one.tally.values) < one.tally.records
        or one.tally.records < FEWEST_SERIALS
        or one.kind in ("date", "phone")
    ):
        return False
    serials = [re.fullmatch(r"\D*(\d{1,15})", cell) for cell in one.cells[:SERIALS_TRIED].to_pylist()]
    steps = np.diff([int(serial[1]) for serial in serials if serial])
    dense = (
        np.median(steps) <= 1
        if one.tally.records <= SERIALS_TRIED and len(steps)
        else one.kind != "identifier"
    )
    return all(serials) and bool((steps > 0).all() and (dense or (steps == 1).mean() > CONSECUTIVE))
