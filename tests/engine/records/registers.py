"""Invented files in the layouts that registries, hospitals and firms really use, with their true matches.

One population is seen twice with errors, and each layout writes a sighting in its own columns.
"""

import datetime
import random
from functools import cache
from types import SimpleNamespace

from faker import Faker

from tests.engine.records.examples import records


def _population(locale, size, rng):
    fake = Faker(locale)
    fake.seed_instance(1)
    towns = [(fake.city(), fake.postcode(), rng.choice(["OH", "PA", "NY", "WV"])) for _ in range(60)]
    streets = [fake.street_name() for _ in range(size // 8)]
    jobs = [fake.job() for _ in range(80)]

    def home():
        town, postcode, state = towns[int(60 * rng.random() ** 2)]
        number, street, landline = (
            str(int(300 ** rng.random())),
            rng.choice(streets),
            fake.numerify("2#########"),
        )
        return {
            "number": number,
            "street": street,
            "town": town,
            "postcode": postcode,
            "state": state,
            "landline": landline,
        }

    people = []
    while len(people) < size:
        shared = home() | {"last": fake.last_name(), "household": len(people)}
        for _ in range(rng.choice([1, 1, 2, 2, 3, 4])):
            sex = rng.choice("MF")
            given = fake.first_name_male if sex == "M" else fake.first_name_female
            people.append(shared | {
                "first": given(), "middle": given() if rng.random() < 0.6 else "", "sex": sex,
                "second_last": fake.last_name(), "father": fake.first_name_male(),
                "mother": fake.first_name_female(),
                "born": datetime.date(1935, 1, 1) + datetime.timedelta(rng.randrange(25_000)),
                "birthplace": towns[int(60 * rng.random() ** 2)][0], "job": jobs[int(80 * rng.random() ** 2)],
                "mobile": fake.numerify("7#########"), "ssn": fake.numerify("%########"),
                "email": fake.email(), "height": rng.gauss(170, 9),
                "party": rng.choice(["DEM", "DEM", "REP", "REP", "UNA", "LIB"]), "firm": fake.company(),
                "site": fake.domain_name(), "serial": len(people), "next_home": home(),
                "title": fake.sentence(7)[:-1], "authors": [fake.name() for _ in range(rng.randint(1, 4))],
                "abstract": fake.paragraph(5), "lat": rng.uniform(39, 42), "lon": rng.uniform(-84, -80),
            })  # fmt: skip
    return people[:size]


def _sighting(person, rng):
    seen = person | (person["next_home"] if rng.random() < 0.25 else {})
    for key, value in seen.items():
        if isinstance(value, str) and len(value) > 3 and rng.random() < 0.07:
            at = rng.randrange(1, len(value))
            slip = rng.choice("0123456789") if value[at].isdigit() else rng.choice([*value.lower(), ""])
            seen[key] = value[:at] + slip + value[at + 1 :]
    for key, rate in {
        "middle": 0.3,
        "email": 0.5,
        "mobile": 0.5,
        "landline": 0.4,
        "ssn": 0.6,
        "job": 0.2,
        "site": 0.5,
    }.items():
        if rng.random() < rate:
            seen[key] = ""
    if rng.random() < 0.1:
        seen["born"] += datetime.timedelta(rng.choice([-365, -30, -1, 1, 10, 365]))
    if rng.random() < 0.04:
        seen["last"] = person["second_last"]
    day = datetime.datetime(2015, 1, 1) + datetime.timedelta(seconds=rng.randrange(250_000_000))
    return SimpleNamespace(**seen, day=day, luck=rng.random(), pick=rng.choice)


def _words(*words, glue=" "):
    return glue.join(filter(None, words))


def _dashed(digits, first, second):
    return digits and f"{digits[:first]}-{digits[first:second]}-{digits[second:]}"


def voters(p):
    return {
        "county_id": sum(p.town.encode()) % 9, "voter_reg_num": int(p.luck * 1e9),
        "status_cd": p.pick("AAAAI"), "last_name": p.last, "first_name": p.first, "midl_name": p.middle,
        "name_sufx_cd": p.pick([""] * 30 + ["JR"]), "res_street_address": _words(p.number, p.street),
        "res_city_desc": p.town, "state_cd": p.state, "zip_code": p.postcode,
        "mail_addr1": _words(p.number, p.street), "mail_city": p.town, "mail_zipcode": p.postcode,
        "full_phone_number": p.landline, "party_cd": p.party, "gender_code": p.sex, "birth_year": p.born.year,
        "age_at_year_end": 2024 - p.born.year, "registr_dt": f"{p.day:%m/%d/%Y}",
        "precinct_abbrv": f"P{sum(p.town.encode()) % 97}", "precinct_desc": f"{p.town} Hall",
        "cong_dist": sum(p.town.encode()) % 5, "school_dist": sum(p.town.encode()) % 23,
    }  # fmt: skip


def donors(p):
    return {
        "contributor_name": f"{p.last}, {_words(p.first, p.middle[:1])}".upper(), "city": p.town,
        "st": p.state, "zip": p.postcode + p.pick(["", f"{p.household % 9973:04}"]), "employer": p.firm,
        "occupation": p.job, "amount": p.pick([25, 50, 100, 250, 1000]), "receipt_date": f"{p.day:%d-%b-%y}",
    }  # fmt: skip


def patients(p):
    return {
        "MRN": f"H{int(p.luck * 1e7):07}", "PatientName": f"{p.last}^{p.first}^{p.middle}",
        "DOB": f"{p.born:%Y%m%d}", "Sex": p.sex, "SSN": _dashed(p.ssn, 3, 5) or "999-99-9999",
        "Addr1": _words(p.number, p.street), "City": p.town, "Zip": p.postcode,
        "HomePh": _dashed(p.landline, 3, 6), "AdmitDate": f"{p.day:%Y-%m-%d %H:%M}",
        "Ward": p.pick(["ICU", "A1", "A2", "B1", "ER"]), "Dx": f"{p.pick('IJKC')}{int(p.luck * 900) / 10}",
        "Attending Last Name": p.pick(["Okafor", "Lind", "Patel", "Moreau", "Chen", "Walsh", "Ito", "Diaz"]),
    }  # fmt: skip


def deaths(p):
    return {
        "cert_no": int(p.luck * 1e6), "dec_fname": p.first, "dec_mname": p.middle, "dec_lname": p.last,
        "father_first_name": p.father, "mother_first_name": p.mother, "mother_maiden_name": p.second_last,
        "date_of_death": f"{p.day:%m/%d/%Y}", "date_of_birth": f"{p.born:%m/%d/%Y}",
        "gender": "12"[p.sex == "F"], "social": p.ssn, "res_no": p.number, "res_street": p.street,
        "res_zip": p.postcode,
    }  # fmt: skip


def births(p):
    return {
        "Mother's first name": p.mother, "Mother's surname": p.second_last, "Father's first name": p.father,
        "Child's first name": p.first, "Child's surname": p.last, "Born": f"{p.born:%d %B %Y}",
        "Sex": {"M": "Boy", "F": "Girl"}[p.sex],
        "Registered": f"{p.born + datetime.timedelta(p.pick(range(40)))}",
    }  # fmt: skip


def customers(p):
    return {
        "Customer": _words(p.pick(["", "", "Dr.", "Mr." if p.sex == "M" else "Ms."]), p.first, p.last),
        "E-mail": p.email, "Mobile": p.mobile and f"+1 ({p.mobile[:3]}) {p.mobile[3:6]}-{p.mobile[6:]}",
        "Address": f"{p.number} {p.street}, {p.town}, {p.state} {p.postcode}", "Created": p.day.isoformat(),
        "Lifetime value": f"${p.luck * 3000:,.2f}", "Newsletter": p.pick(["TRUE", "FALSE"]),
        "Notes": p.pick(["", "", "call back", "prefers mail", "VIP"]),
    }  # fmt: skip


def members(p):
    return {
        "Salutation": "Mr" if p.sex == "M" else p.pick(["Ms", "Mrs"]), "FirstName": p.first,
        "LastName": p.last, "Contact": p.email, "Tel1": p.landline, "Tel2": p.mobile,
        "Street": _words(p.number, p.street), "Town": p.town, "PostalCode": p.postcode,
        "JoinDate": f"{p.day:%d/%m/%Y}", "Tier": p.pick(["Gold", "Basic"]),
    }  # fmt: skip


def census(year):
    return lambda p: {
        "histid": f"{int(p.luck * 16**12):012X}", "namefrst": _words(p.first, p.middle[:1]),
        "namelast": p.last, "age": year - p.born.year + p.pick([0, 0, 0, -1, -1, 1, 2]),
        "sex": "12"[p.sex == "F"], "bpl": p.birthplace, "occstr": p.job, "stdcity": p.town,
        "pageno": int(p.luck * 40), "line": p.pick(range(1, 51)), "year": year,
    }  # fmt: skip


def german(p):
    return {
        "Kundennr": int(p.luck * 1e6), "Anrede": "Herr" if p.sex == "M" else "Frau", "Name": p.last,
        "Vorname": p.first, "Geb.-Dat.": f"{p.born:%d.%m.%Y}", "Straße": _words(p.street, p.number),
        "PLZ": p.postcode, "Ort": p.town,
    }  # fmt: skip


def german_in_parts(p):
    return {
        "NACHNAME": p.last.upper().translate({196: "AE", 214: "OE", 220: "UE"}), "RUFNAME": p.first.upper(),
        "GEBTAG": p.born.day, "GEBMON": p.born.month, "GEBJAHR": p.born.year, "GESCHL": "mw"[p.sex == "F"],
        "STR": p.street.replace("straße", "str."), "HNR": p.number, "WOHNORT": f"{p.postcode} {p.town}",
    }  # fmt: skip


def spanish(p):
    return {
        "Nombre": p.first, "Primer apellido": p.last, "Segundo apellido": p.second_last,
        "Sexo": "HM"[p.sex == "F"], "F. nacimiento": f"{p.born:%d/%m/%Y}", "Municipio": p.town,
        "DNI": p.ssn and f"{p.ssn[:8]}K",
    }  # fmt: skip


def spanish_joined(p):
    return {
        "nombres": p.first, "apellidos": f"{p.last} {p.second_last}", "sexo": p.sex, "fec_nac": str(p.born),
        "localidad": p.town,
    }  # fmt: skip


def russian(p):
    return {
        "Фамилия": p.last,
        "Имя": p.first,
        "Пол": "МЖ"[p.sex == "F"],
        "Дата рождения": f"{p.born:%d.%m.%Y}",
        "Город": p.town,
    }


def russian_joined(p):
    return {"ФИО": _words(p.last, p.first, p.middle), "Год рождения": p.born.year, "Населённый пункт": p.town}


def chinese(p):
    born = f"{p.born.year}年{p.born.month}月{p.born.day}日"
    return {
        "姓名": p.last + p.first,
        "性别": "男女"[p.sex == "F"],
        "出生日期": born,
        "城市": p.town,
        "手机": p.mobile,
    }


def firms(p):
    return {
        "Company Name": _words(p.firm, p.pick(["", "", "Inc.", "Ltd"])),
        "Address": _words(p.number, p.street), "City": p.town,
        "Website": p.site and p.pick(["www.", "https://", ""]) + p.site, "Phone": p.mobile,
        "Employees": int(p.height**3 / 1e4 * (0.9 + p.luck / 5)), "Latitude": round(p.lat + p.luck / 500, 5),
        "Longitude": round(p.lon + p.luck / 500, 5),
    }  # fmt: skip


def papers(p):
    authors = p.authors if p.luck < 0.5 else [f"{name[0]}. {name.split()[-1]}" for name in p.authors[::-1]]
    return {
        "title": p.pick(["", "", "", "On "]) + p.title + p.pick(["", "", " (extended abstract)"]),
        "authors": ", ".join(authors), "venue": p.job, "year": p.born.year,
        "abstract": p.abstract * (p.luck < 0.2),
    }  # fmt: skip


def names_only(p):
    return {"name": _words(p.first, p.middle, p.last), "dob": p.born, "town": p.town}


def surname_first(p):
    return {"name": _words(p.last.upper(), p.first), "birth": f"{p.born:%d/%m/%y}", "place": p.town}


def numbered(prefix):
    """Serial numbers that follow the order in which the people were made, and so give the matches away."""
    return lambda p: names_only(p) | {"ref": f"{prefix}-{p.serial}", "batch": p.pick(range(20))}


def survey(p):
    answers = {f"q{n}": p.pick("12345") for n in range(1, 25)}
    return answers | {
        "v101": p.first, "v102": p.last, "v103": p.born.year, "v104": p.born.month, "v105": p.postcode,
        "v106": round(p.height + p.luck * 2, 1), "weight": round(p.luck * 3, 4), "interview": p.day.date(),
    }  # fmt: skip


# A locale and two layouts; with one layout, a file with duplicates.
LAYOUTS = {
    "voter rolls": ("en_US", voters, voters),
    "voters and donors": ("en_US", voters, donors),
    "voters and patients": ("en_US", voters, patients),
    "patients and deaths": ("en_US", patients, deaths),
    "births and deaths": ("en_US", births, deaths),
    "customers and members": ("en_US", customers, members),
    "British customers": ("en_GB", customers, customers),
    "censuses": ("en_US", census(2010), census(2020)),
    "census and births": ("en_US", census(2010), births),
    "German": ("de_DE", german, german_in_parts),
    "Spanish": ("es_ES", spanish, spanish_joined),
    "Russian": ("ru_RU", russian, russian_joined),
    "Chinese": ("zh_CN", chinese, chinese),
    "Polish full names": ("pl_PL", names_only, surname_first),
    "firms": ("en_US", firms, firms),
    "papers": ("en_US", papers, papers),
    "serial numbers": ("en_US", numbered("A"), numbered("B")),
    "surveys": ("en_US", survey, survey),
    "duplicate voters": ("en_US", voters),
    "duplicate patients": ("en_US", patients),
    "duplicate customers": ("en_US", customers),
    "duplicate firms": ("en_US", firms),
    "duplicate papers": ("en_US", papers),
    "duplicate surveys": ("en_US", survey),
}


@cache
def _people(locale, size):
    return _population(locale, size, random.Random(0))


def invent(name, size=3000):
    """The tables, and for each the person on every row."""
    locale, *layouts = LAYOUTS[name]
    people, rng = _people(locale, size), random.Random(1)
    drawn = [rng.sample(people, size * 2 // 3) for _ in range(2)]
    if len(layouts) == 1:
        drawn = [rng.sample(drawn[0] + drawn[1][: size // 3], size)]
    tables = []
    for file, layout, some in zip(("a.csv", "b.csv"), layouts, drawn, strict=False):
        rows = [layout(_sighting(person, rng)) for person in some]
        tables.append(records(file, **{key: [str(row[key]) for row in rows] for key in rows[0]}))
    return tables, [[person["serial"] for person in some] for some in drawn]
