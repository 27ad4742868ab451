"""Columns whose words are compared as one set, since matches do not keep them in one place or order."""

from collections.abc import Iterable, Sequence

from engine.records.clean.standardise import COLUMNS_TAKEN
from engine.records.propose.candidates import Candidate, Pair, own_pair
from engine.records.propose.evidence import ENOUGH, MOSTLY
from engine.records.propose.headings import Hint, is_about_another
from engine.records.propose.recognition import TIMES, is_a_title
from engine.records.propose.seed_matches import SeedMatches, SeedSearch, without_relatives
from engine.spec.fields import Recipe
from engine.spec.kinds import KINDS

NAME_PARTS = ("given-name", "middle-name", "surname")
LOST_BY_PARTS = 0.05  # of the matches, above which a name is not cut
SWAP = 0.25  # what a plain swap of given name and surname counts for among them: the parts allow for it
# Of the seeds that lack some word, the share in which another column has it, if that is unused or is a field
SUPPLIED, SUPPLIED_BY_A_FIELD = 0.1, 0.4


def with_whole_names(pairs: list[Pair], offered: Sequence[Sequence[Candidate]]) -> list[Pair]:
    """The pairs with one for the whole name in place of its parts, if cutting a full name loses matches.

    It does where the order varies, or one file has a legal name and the other an everyday one. A name that
    many records share, beside a title that matches agree on, is an author's, and is only text.
    """
    given, surname = own_pair(pairs, "given-name"), own_pair(pairs, "surname")
    if (
        not given
        or not surname
        or all(ours.column != theirs.column for ours, theirs in zip(given, surname, strict=True))
    ):
        return pairs
    sides = [_whole_name(given[side], surname[side], columns) for side, columns in enumerate(offered)]
    whole = sides[0], sides[-1]
    others = [
        pair
        for pair in pairs
        if pair[0].content not in (*NAME_PARTS, "initial") or pair[0].column not in whole[0].recipe.columns
    ]
    search = SeedSearch(whole[0].sample, whole[1].sample, [whole, *others])
    seeds = without_relatives(search.matches, others)
    if title := _title_of_works(whole, others, search):
        return [_both(whole, "text"), *(_both(pair, "title") if pair is title else pair for pair in others)]
    lost = []
    for name_a, given_a, surname_a, name_b, given_b, surname_b in zip(
        *(_words(seeds, side, pair[side]) for side in (0, 1) for pair in (whole, given, surname)), strict=True
    ):
        if name_a and name_b and (name_a <= name_b or name_b <= name_a):
            is_swap = given_a & surname_b and given_b & surname_a
            is_kept = name_a == given_a == name_b or (given_a & given_b and surname_a & surname_b)
            lost.append(0 if is_kept else SWAP if is_swap else 1)
    return [whole, *others] if sum(lost) > max(LOST_BY_PARTS * len(seeds), ENOUGH / 2) else pairs


def with_texts_pooled(
    pairs: list[Pair], offered: Sequence[Sequence[Candidate]], seeds: SeedMatches
) -> list[Pair]:
    """The pairs with each text joined by the columns that hold the words which only its match has.

    One source writes the artist in the title, and another in a column of its own.
    """
    pairs = sorted(pairs, key=lambda pair: (KINDS[pair[0].kind].topic != "thing", pair[0].weakness))
    for at, _ in enumerate(pairs):
        while at < len(pairs) and (found := _supplier(pairs[at], pairs, offered, seeds)):
            own = next(
                (pair for pair in pairs if found in [(side, one.column) for side, one in enumerate(pair)]),
                None,
            )
            added = [
                [own[side]] if own else [one for one in columns if (side, one.column) == found][:1]
                for side, columns in enumerate(offered)
            ]
            sides = [
                _pooled([pairs[at][side], *more], pairs[at][0].content) if more else pairs[at][side]
                for side, more in enumerate(added)
            ]
            pairs[at] = sides[0], sides[-1]
            if own:
                pairs.remove(own)
    return pairs


def _supplier(
    text: Pair, pairs: list[Pair], offered: Sequence[Sequence[Candidate]], seeds: SeedMatches
) -> tuple[int, str] | None:
    """The file and column that most often hold words which the text lacks and its match has."""
    if (
        not all(_can_pool(one) and len(one.recipe.columns) < COLUMNS_TAKEN["words"][1] for one in text)
        or len(seeds) < ENOUGH
    ):
        return None
    shares = {}
    for side, columns in enumerate(offered):
        lacking = [
            theirs - ours
            for ours, theirs in zip(
                _words(seeds, side, text[side]), _words(seeds, 1 - side, text[1 - side]), strict=True
            )
        ]
        for one in columns:
            users = [pair for pair in pairs if one.column in pair[side].recipe.columns]
            is_free = (
                not users
                and (one.is_worded or one.kind in ("place", "surname"))
                and one.kind != "description"
            )
            if not is_free and not (
                users and pairs.index(users[0]) > pairs.index(text) and all(map(_can_pool, users[0]))
            ):
                continue
            rows = [
                (lacks, has)
                for lacks, has in zip(lacking, _words(seeds, side, one), strict=True)
                if lacks and has
            ]
            shown, by_chance = (
                sum(bool(lacks & rows[at - step][1]) for at, (lacks, _) in enumerate(rows)) for step in (0, 1)
            )
            least = SUPPLIED_BY_A_FIELD * len(seeds) if users else SUPPLIED * len(rows)
            if shown - by_chance > max(least, by_chance, ENOUGH / 2):
                shares[side, one.column] = shown
    return max(shares, key=shares.__getitem__, default=None)


def _can_pool(one: Candidate) -> bool:
    return (
        one.is_worded
        and one.kind not in ("description", "full-name")
        and one.recipe.derive in (None, "words")
        and not one.recipe.recode
    )


def _words(seeds: SeedMatches, side: int, one: Candidate) -> list[set[str]]:
    return [set(cell.split()) for cell in seeds.side(side, one).to_pylist()]


def _pooled(parts: Iterable[Candidate], content: Hint) -> Candidate:
    first, *_ = parts = list(parts)
    columns = tuple(dict.fromkeys(name for one in parts for name in one.recipe.columns))[
        : COLUMNS_TAKEN["words"][1]
    ]
    missing = tuple(sorted({value for one in parts for value in one.recipe.missing}))
    recipe = Recipe(
        columns, "words" if columns[1:] else None, missing=missing, missing_when=first.recipe.missing_when
    )
    return Candidate(
        first.sample,
        recipe,
        content,
        note="Its words are compared in any order or column, as matches move them.",
    )


def _whole_name(given: Candidate, surname: Candidate, columns: Sequence[Candidate]) -> Candidate:
    further = [
        one
        for one in columns
        if one.content in NAME_PARTS
        and one.recognised
        and not is_about_another(one.column)
        and given.column != surname.column
    ]
    return _pooled(
        [given, *sorted(further, key=lambda one: NAME_PARTS.index(one.content)), surname], "full-name"
    )


def _title_of_works(name: Pair, others: Sequence[Pair], search: SeedSearch) -> Pair | None:
    if any(own_pair(others, content) for content in (*TIMES, "sex", "street")):
        return None
    titles = [
        pair
        for pair in others
        if all(
            is_a_title(one) and one.tally.chance < own.tally.chance
            for one, own in zip(pair, name, strict=True)
        )
    ]
    return next((pair for pair in titles if search.matches.agreement(pair).kappa > (1 + MOSTLY) / 2), None)


def _both(pair: Pair, content: Hint) -> Pair:
    sides = [one.changed(content).in_family(0) for one in dict.fromkeys(pair)]
    return sides[0], sides[-1]
