"""Columns whose words are compared as one set, since matches do not keep them in one place or order."""

from collections.abc import Sequence

from engine.records.clean.standardise import COLUMNS_TAKEN
from engine.records.propose.candidates import Candidate, Pair, own_pair
from engine.records.propose.evidence import ENOUGH, MOSTLY
from engine.records.propose.headings import Hint, is_a_name, is_about_another, is_about_birth
from engine.records.propose.recognition import TIMES, is_a_title
from engine.records.propose.seed_matches import SeedMatches, SeedSearch, without_relatives
from engine.spec.fields import Derivation, Recipe
from engine.spec.kinds import KINDS

NAME_PARTS = ("given-name", "middle-name", "surname")
LOST_BY_PARTS = 0.05  # of the matches, above which a name is not cut
SWAP = 0.25  # what a plain swap of given name and surname counts for among them: the parts allow for it
WORKS_A_NAME = 2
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
    waiting = sorted(pairs, key=lambda pair: (KINDS[pair[0].kind].topic != "thing", pair[0].weakness))
    done: list[Pair] = []
    while waiting:
        text = waiting.pop(0)
        while all(map(_can_pool, text)) and (found := _supplier(text, done, waiting, offered, seeds)):
            waiting = [pair for pair in waiting if any(one not in found for one in pair)]
            sides = [
                _pooled([own, *more], own.content)
                if (more := [one for one in found if one.sample is own.sample])
                else own
                for own in dict.fromkeys(text)
            ]
            text = sides[0], sides[-1]
        done.append(text)
    return done


def _supplier(
    text: Pair,
    done: list[Pair],
    waiting: list[Pair],
    offered: Sequence[Sequence[Candidate]],
    seeds: SeedMatches,
) -> tuple[Candidate, ...]:
    """The unused column, or the later field, that most often holds words which the text lacks."""
    best: tuple[Candidate, ...] = ()
    most = ENOUGH / 2
    for side, columns in enumerate(offered):
        own, theirs = _words(seeds, side, text[side]), _words(seeds, 1 - side, text[1 - side])
        taken = {name for pair in (text, *done, *waiting) for name in pair[side].recipe.columns}
        options: dict[Candidate, tuple[Candidate, ...]] = {
            one: (one,)
            for one in columns
            if one.column not in taken and (_can_pool(one) or one.kind == "place")
        }
        options |= {pair[side]: pair for pair in waiting if all(map(_can_pool, pair))}
        for one, joining in options.items():
            rows = zip(theirs, own, _words(seeds, side, one), strict=True)
            cases = [(wanted - had, held) for wanted, had, held in rows if wanted - had and held]
            shown, by_chance = (
                sum(bool(lacking & cases[at - step][1]) for at, (lacking, _) in enumerate(cases))
                for step in (0, 1)
            )
            least = (
                max(SUPPLIED_BY_A_FIELD * len(cases), SUPPLIED * len(seeds))
                if joining[1:]
                else SUPPLIED * len(cases)
            )
            if shown - by_chance > max(least, by_chance, most):
                best, most = joining, shown - by_chance
    return best


def _can_pool(one: Candidate) -> bool:
    has_room = one.recipe.derive in (None, "words") and len(one.recipe.columns) < COLUMNS_TAKEN["words"][1]
    return (
        has_room and one.is_worded and one.kind not in ("description", "full-name") and not one.recipe.recode
    )


def _words(seeds: SeedMatches, side: int, one: Candidate) -> list[set[str]]:
    return seeds.remembered(
        ("words", side, one.own_recipe, one.kind),
        lambda: [set(cell.split()) for cell in seeds.side(side, one).to_pylist()],
    )


def _pooled(parts: Sequence[Candidate], content: Hint) -> Candidate:
    columns = tuple(dict.fromkeys(name for one in parts for name in one.recipe.columns))
    missing = tuple(sorted({value for one in parts for value in one.recipe.missing}))
    derive: Derivation | None = "words" if columns[1:] else None
    recipe = Recipe(columns, derive, missing=missing, missing_when=parts[0].recipe.missing_when)
    return Candidate(
        parts[0].sample, recipe, content, note="Its words are compared in any order, as matches move them."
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
        [given, *sorted(further, key=lambda one: NAME_PARTS.index(one.content))[:ENOUGH], surname],
        "full-name",
    )


def _title_of_works(name: Pair, others: Sequence[Pair], search: SeedSearch) -> Pair | None:
    times = [one for content in TIMES for one in own_pair(others, content) or ()]
    if (
        own_pair(others, "sex")
        or own_pair(others, "street")
        or any(is_about_birth(one.column) for one in times)
    ):
        return None
    works = WORKS_A_NAME if times else 1  # a time that no heading calls a birth may be that of a work
    titles = [
        pair
        for pair in others
        if all(
            is_a_title(one) and works * one.tally.chance < own.tally.chance
            for one, own in zip(pair, name, strict=True)
        )
    ]
    titles.sort(key=lambda pair: not any(is_a_name(one.column) for one in pair))
    return next((pair for pair in titles if search.matches.agreement(pair).kappa > (1 + MOSTLY) / 2), None)


def _both(pair: Pair, content: Hint) -> Pair:
    sides = [one.changed(content).in_family(0) for one in dict.fromkeys(pair)]
    return sides[0], sides[-1]
