"""What obvious matches agree on decides the pairing, the kinds and the units; headings do not."""

import datetime
import hashlib
from random import Random

import pytest

from engine.errors import PairdeskError
from engine.pipeline.linking.passes import propose_passes
from engine.records.clean.standardise import standard_text, standardise
from engine.records.propose.across_sources import propose_fields
from engine.records.sources import stack
from engine.spec.files import NamedSource
from engine.spec.linkage import Spec, check_spec
from tests.engine.records.examples import records
from tests.engine.records.test_hazards import tables
from tests.scenarios import vocabulary
from tests.scenarios.scenario import about, draw_scenario

SIZE = 300


def word(rng):
    return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(3))


def people():
    """Each call gives the same people, and a stream of chance of its own."""
    rng = Random(0)
    born = (datetime.date(1930, 1, 1) + datetime.timedelta(rng.randrange(25_000)) for _ in range(SIZE))
    return rng, [
        {"first": vocabulary.given_name(sex, rng), "last": vocabulary.surname(rng), "sex": sex, "born": day}
        for sex, day in zip("FM" * SIZE, born, strict=False)
    ]


def table(name, rows, **columns):
    """A column is a key of the rows, or a function of one."""
    read = {key: how if callable(how) else (lambda row, how=how: row[how]) for key, how in columns.items()}
    return records(name, **{key: [str(how(row)) for row in rows] for key, how in read.items()})


NAMES = {"first_name": "first", "last_name": "last"}


def fields_of(a, b=None):
    return {field.a.columns[-1]: field for field in propose_fields(a, b).fields}


def compared(a, b, field):
    sides = ((a, field.a), (b, field.b or field.a))
    return list(
        zip(*(standard_text(one, recipe, field.kind, range(len(one))) for one, recipe in sides), strict=True)
    )


@pytest.mark.parametrize("seed", [1071, *range(12)])
def test_a_proposal_is_a_valid_spec(seed):
    a, b = tables(about(None, draw_scenario(seed, 150 if seed < 1000 else 1500)))
    fields = propose_fields(a, b).fields
    check_spec(Spec(1, fields))
    assert all(len(one.values) for one in standardise(a, b, fields, check_dates=False).fields)


def test_columns_are_paired_against_their_headings():
    rng, rows = people()
    for row in rows:
        row |= {"town": word(rng), "size": rng.randint(50, 900)}
    a = table("a.csv", rows, **NAMES, dob="born", district="size", site="town")
    b = table("b.csv", rows, **NAMES, dob="born", city="town", year_total="size")
    fields = fields_of(a, b)
    assert (fields["site"].b.columns, fields["district"].b.columns) == (("city",), ("year_total",))


def test_an_age_is_taken_at_the_event_that_fits():
    rng, rows = people()
    for row in rows:
        row["seen"], row["paid"] = (
            datetime.date(2005 + rng.randrange(15), rng.randint(1, 12), 14) for _ in "12"
        )

    def age(row):
        return (
            row["seen"].year
            - row["born"].year
            - ((row["seen"].month, 14) < (row["born"].month, row["born"].day))
        )

    a, b = (
        table("a.csv", rows, **NAMES, dob="born"),
        table("b.csv", rows, **NAMES, paid="paid", seen="seen", age=age),
    )
    field = fields_of(a, b)["dob"]
    assert field.b.columns == ("seen", "age")
    assert all(span[:10] <= day <= span[11:] for day, span in compared(a, b, field))


def test_a_date_that_lags_is_no_birth_and_its_lag_is_learned():
    rng, rows = people()
    a = table("a.csv", rows, **NAMES, date="born")
    b = table("b.csv", rows, **NAMES, date=lambda row: row["born"] + datetime.timedelta(rng.randint(6, 10)))
    field = fields_of(a, b)["date"]
    assert (field.kind, field.comparator, field.b.offset) == ("event-date", "days-apart", -8)


@pytest.mark.parametrize("turned", [False, True])
def test_finer_codes_are_translated_into_coarser_ones(turned):
    rng, rows = people()
    groups = {"01": "W", "02": "B", "04": "A", "08": "A", "10": "A"}
    for row in rows:
        row["race"] = rng.choices(list(groups), [70, 20, 4, 3, 1])[0]
    a = table("a.csv", rows, **NAMES, dob="born", race="race")
    b = table("b.csv", rows, **NAMES, dob="born", race=lambda row: groups[row["race"]])
    a, b = (b, a) if turned else (a, b)
    assert set(compared(a, b, fields_of(a, b)["race"])) == {(group, group) for group in "WBA"}


def test_a_name_is_compared_whole_only_if_its_order_varies():
    rng, rows = people()

    def kinds(share_turned):
        def name(row):
            turned = rng.random() < share_turned
            return f"{row['last']} {row['first']} {word(rng)}" if turned else f"{row['first']} {row['last']}"

        a, b = (table(file, rows, full_name=name, dob="born") for file in ("a.csv", "b.csv"))
        return {field.kind for field in propose_fields(a, b).fields}

    assert kinds(0) == {"given-name", "surname", "date"}
    assert kinds(0.4) == {"full-name", "date"}


def test_a_birth_surname_meets_a_fathers_surname():
    rng, rows = people()
    for row in rows:
        row["father"] = vocabulary.surname(rng) if row["sex"] == "F" else row["last"]
    a = table(
        "a.csv", rows, **NAMES, dob="born", birth_surname=lambda row: row["father"] * (row["sex"] == "F")
    )
    b = table("b.csv", rows, **NAMES, dob="born", father_lname="father")
    assert fields_of(a, b)["birth_surname"].b.columns == ("father_lname",)


def test_sources_that_move_words_and_change_units_meet():
    rng = Random(0)
    rows = [
        {
            "song": f"{word(rng)} {word(rng)}",
            "band": f"{word(rng)} {word(rng)}",
            "s": rng.randint(60, 600),
            "y": rng.randint(1960, 2020),
        }
        for _ in range(SIZE)
    ]
    files = [
        table(
            "a.csv",
            rows,
            title="song",
            artist="band",
            length=lambda row: f"{row['s'] // 60}:{row['s'] % 60:02}",
            year="y",
        ),
        table(
            "b.csv",
            rows,
            title=lambda row: f"{row['band']} - {row['song']}",
            length=lambda row: row["s"] * 1000,
            year=lambda row: f"'{row['y'] % 100:02}",
        ),
        table("c.csv", rows, title="song", artist="band", length="s", year="y", own=lambda row: row["s"] % 7),
    ]
    stacked = stack(files, [NamedSource(name, duplicates=name == "c") for name in "abc"])
    fields = standardise(stacked, None, propose_fields(stacked, None).fields).fields
    assert sorted(one.field.kind for one in fields) == ["number", "number", "title"]
    for one in fields:
        a, b, c = (
            [set(cell.split()) for cell in one.values.take(codes).to_pylist()]
            for codes in one.a.reshape(3, -1)
        )
        assert a == b == c


def test_hashes_keep_their_headings_kinds_and_every_character():
    _, rows = people()
    columns = {
        heading: lambda row, key=key: hashlib.sha256(str(row[key]).encode()).hexdigest()[:16]
        for heading, key in (NAMES | {"dob": "born", "v7": "sex"}).items()
    }
    a, b = table("a.csv", rows, **columns), table("b.csv", rows[:200], **columns)
    fields = fields_of(a, b)
    assert {name: (one.kind, one.comparator) for name, one in fields.items()} == {
        "first_name": ("given-name", "exact"), "last_name": ("surname", "exact"), "dob": ("date", "exact"),
        "v7": ("category", "exact"),
    }  # fmt: skip
    assert compared(a, a, fields["dob"])[0][0] == a.columns["dob"][0].as_py().upper()


def test_a_list_of_candidates_has_names_and_codes_and_counts_each_once():
    rng = Random(0)
    seats, parties = (
        [word(rng) for _ in range(15)],
        {number: word(rng) for number in (11, 13, 17, 22, 25, 31, 40, 45, 50, 55, 65, 70, 77, 90)},
    )
    rows = [
        {
            "name": f"{word(rng)} {word(rng)}",
            "sex": rng.choice("FM"),
            "seat": rng.randrange(15),
            "party": rng.choice(list(parties)),
            "ssn": rng.randrange(10**8, 10**9),
        }
        for _ in range(2 * SIZE)
    ]
    columns = {
        "Candidate": "name", "Sex": "sex", "v1": "seat", "v2": lambda row: seats[row["seat"]], "v3": "party",
        "v4": lambda row: parties[row["party"]], "Margin": lambda _: int(rng.paretovariate(0.5)) % 9000,
        "ssn": "ssn", "v5": lambda row: f"{row['ssn'] % 10_000:04}",
    }  # fmt: skip
    fields = propose_fields(table("a.csv", rows, **columns), table("b.csv", rows[:SIZE], **columns)).fields
    kinds = sorted("code" if field.kind in ("category", "text") else field.kind for field in fields)
    assert kinds == ["code", "code", "given-name", "identifier", "sex", "surname"]


def test_an_age_that_is_written_for_none_is_blank():
    rng, rows = people()
    a = table(
        "a.csv",
        rows,
        **NAMES,
        phone=lambda row: f"212-555-{row['born'].toordinal() % 10_000:04}",
        age=lambda row: 2020 - row["born"].year,
    )
    b = table(
        "b.csv",
        rows,
        **NAMES,
        phone=lambda row: f"212-555-{row['born'].toordinal() % 10_000:04}",
        age=lambda row: 40 if rng.random() < 0.1 else 2020 - row["born"].year,
    )
    field = fields_of(a, b)["age"]
    assert (field.a.missing, field.b.missing) == ((), ("40",))


def test_one_person_with_many_doubtful_dates_keeps_his_name():
    rng, rows = people()
    for row in rows:
        row["birthplace"] = word(rng)
    years = (1680, 1680, 1660, 1680, 1685, 1650, 1680, 1690, 1670, 1680)
    rows += [
        {"first": "Eleazar", "last": "Albin", "born": f"{year}-01-01", "birthplace": "Stroud"}
        for year in years
    ]
    assert not fields_of(table("a.csv", rows, **NAMES, dob="born", birth_place="birthplace"))[
        "last_name"
    ].a.missing_when


def test_thousands_of_copies_are_named_as_the_cause():
    a = table("a.csv", people()[1][:1] * 5000, **NAMES, dob="born")
    with pytest.raises(PairdeskError, match="5,000 records are the same in every field"):
        propose_passes(standardise(a, None, propose_fields(a, None).fields))


def test_a_town_and_its_region_in_one_cell_meet_two_columns():
    rng, rows = people()
    towns = [(word(rng), rng.choice(["TX", "OH", "CA", "NY"])) for _ in range(40)]
    rows = [row | {"town": rng.choice(towns)} for row in rows]
    a = table("a.csv", rows, **NAMES, city=lambda row: row["town"][0], state=lambda row: row["town"][1])
    b = table("b.csv", rows, **NAMES, where=lambda row: ", ".join(row["town"]))
    town = fields_of(a, b)["city"]
    assert standard_text(b, town.b, town.kind, [0]) == [rows[0]["town"][0].upper()]


def test_films_are_known_by_their_titles_and_not_by_their_directors():
    rng, rows = people()
    films = [
        {
            "by": rng.choice(rows[:80]),
            "name": f"{word(rng)} {word(rng)}",
            "year": rng.randint(1950, 2020),
            "minutes": rng.randint(70, 170),
            "cast": [f"{one['first']} {one['last']}" for one in rng.sample(rows, 3)],
        }
        for _ in range(SIZE)
    ]
    both = {"title": "name", "year": "year", "director": lambda film: "{first} {last}".format(**film["by"])}
    a = table(
        "a.csv",
        films,
        **both,
        cast=lambda film: ", ".join(film["cast"]),
        length=lambda film: f"{film['minutes']} min",
    )
    b = table(
        "b.csv",
        films,
        **both,
        actors=lambda film: ", ".join(film["cast"][:2]),
        runtime=lambda film: "{} hr. {} min.".format(*divmod(film["minutes"], 60)),
    )
    fields = fields_of(a, b)
    assert [fields[name].kind for name in ("title", "director", "cast")] == ["title", "text", "text"]
    length = fields["length"]
    assert standard_text(b, length.b, "number", [0]) == [str(60 * films[0]["minutes"])]


def test_a_date_that_parts_namesakes_is_a_birth_though_most_likely_pairs_differ_in_it():
    rng = Random(0)
    given, surnames = [vocabulary.given_name("F", rng) for _ in range(8)], [word(rng) for _ in range(600)]

    def person():
        born = datetime.date(1990, 1, 1) + datetime.timedelta(rng.randrange(1500))
        return {"first": rng.choice(given), "last": rng.choice(surnames), "born": born}

    both = [person() for _ in range(100)]
    a, b = (
        table(name, both + [person() for _ in range(3000)], **NAMES, date="born")
        for name in ("a.csv", "b.csv")
    )
    assert fields_of(a, b)["date"].kind == "date"


def test_brands_that_are_surnames_do_not_make_people_of_products():
    rng, rows = people()
    goods = [
        {"brand": rng.choice(rows[:60])["last"], "words": [word(rng) for _ in range(4)]} for _ in range(SIZE)
    ]
    a, b = (
        table(name, goods, brand="brand", title=lambda one, n=n: " ".join([one["brand"], *one["words"][:n]]))
        for name, n in (("a.csv", 4), ("b.csv", 3))
    )
    assert {field.kind for field in fields_of(a, b).values()} <= {"title", "text"}
    assert any(field.kind == "title" for field in fields_of(a, b).values())
