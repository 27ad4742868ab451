"""The columns that a file can have: their headings, and how their values are written."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Literal

from tests.scenarios.population import THIS_YEAR
from tests.scenarios.vocabulary import LEGAL_FORMS, STREET_WORDS, TRADES, Details

HeadingStyle = Literal["plain", "cryptic", "foreign"]
SHORT_WORDS = STREET_WORDS | TRADES | LEGAL_FORMS


@dataclass(frozen=True)
class HouseStyle:
    """The habits of the office that keeps one file."""

    capitals: bool
    abbreviates: bool
    surname_first: bool
    date: str
    phone: str
    flat: str
    sexes: tuple[str, str]

    @classmethod
    def draw(cls, rng: Random) -> "HouseStyle":
        return cls(
            capitals=rng.random() < 0.3,
            abbreviates=rng.random() < 0.5,
            surname_first=rng.random() < 0.3,
            date=rng.choice(["{0}-{1}-{2}"] * 4 + ["{2}/{1}/{0}", "{1}/{2}/{0}", "{2}.{1}.{0}", "{0}{1}{2}"]),
            phone=rng.choice(["{}{}{}", "{}-{}-{}", "({}) {}-{}"]),
            flat=rng.choice(["Flat {flat}, {house}", "{house} Apt {flat}"]),
            sexes=rng.choice([("F", "M")] * 4 + [("female", "male"), ("2", "1")]),
        )

    def words(self, text: str) -> str:
        return " ".join(SHORT_WORDS.get(word, word) for word in text.split()) if self.abbreviates else text


Writer = Callable[[Details, HouseStyle], str]


@dataclass(frozen=True)
class ColumnForm:
    """One kind of column. Headings are separated by spaces; the foreign ones are German, French, Spanish."""

    plain: str
    foreign: str
    write: Writer


def _as_told(name: str) -> Writer:
    return lambda details, _: details.get(name, "")  # some details only a hazard gives


def _joined(*parts: str) -> str:
    return " ".join(filter(None, parts))


def _full_name(details: Details, style: HouseStyle) -> str:
    given, surname, suffix = details["given"], details["surname"], details["suffix"]
    if not (given + surname).isascii():
        return surname + given
    if style.surname_first and given and surname:
        return _joined(f"{surname},", given, suffix)
    return _joined(given, surname, suffix)


def _address(details: Details, style: HouseStyle) -> str:
    if not details["street"]:
        return ""
    house = _joined(details["number"], style.words(details["street"]))
    return style.flat.format(flat=details["flat"], house=house) if details["flat"] else house


def _phone(details: Details, style: HouseStyle) -> str:
    digits = details["phone"]
    return digits and style.phone.format(digits[:3], digits[3:6], digits[6:])


COLUMN_FORMS = {
    "given": ColumnForm(
        "first_name given_name forename FirstName", "vorname prénom nombre", _as_told("given")
    ),
    "middle": ColumnForm("middle_name middle", "zweitname prénom_2 segundo_nombre", _as_told("middle")),
    "surname": ColumnForm(
        "last_name surname family_name LastName",
        "nachname nom apellido",
        lambda d, _: d["surname"] and _joined(d["surname"], d["suffix"]),
    ),
    "full_name": ColumnForm("name full_name patient", "person nom_complet nombre_completo", _full_name),
    "birth_date": ColumnForm(
        "dob date_of_birth birth_date",
        "geburtsdatum né_le fecha_nacimiento",
        lambda d, style: d["born"] and style.date.format(*d["born"].split("-")),
    ),
    "birth_year": ColumnForm("birth_year yob", "geburtsjahr année año", lambda d, _: d["born"][:4]),
    "birth_month": ColumnForm(
        "birth_month", "geburtsmonat mois mes", lambda d, _: d["born"][5:7].lstrip("0")
    ),
    "birth_day": ColumnForm("birth_day", "geburtstag jour día", lambda d, _: d["born"][8:].lstrip("0")),
    "age": ColumnForm(
        "age", "alter âge edad", lambda d, _: d["born"] and str(THIS_YEAR - int(d["born"][:4]))
    ),
    "sex": ColumnForm(
        "sex gender", "geschlecht sexe sexo", lambda d, style: d["sex"] and style.sexes[d["sex"] == "M"]
    ),
    "address": ColumnForm("address street_address addr1", "anschrift adresse dirección", _address),
    "house_number": ColumnForm("house_number house_no", "hausnummer numéro número", _as_told("number")),
    "street": ColumnForm("street street_name", "straße rue calle", lambda d, style: style.words(d["street"])),
    "postcode": ColumnForm("postcode zip postal_code", "plz code_postal cp", _as_told("postcode")),
    "town": ColumnForm("city town", "wohnort commune municipio", _as_told("town")),
    "phone": ColumnForm("phone telephone contact_number", "rufnummer téléphone teléfono", _phone),
    "email": ColumnForm("email e_mail", "mailadresse courriel correo", _as_told("email")),
    "identifier": ColumnForm("ssn national_id member_no", "kennziffer nir dni", _as_told("identifier")),
    "origin": ColumnForm("origin country_of_birth", "herkunft pays país", _as_told("origin")),
    "company": ColumnForm(
        "company business_name", "firma société empresa", lambda d, style: style.words(d["company"])
    ),
    "coordinates": ColumnForm(
        "location coordinates", "lage position ubicación", lambda d, _: f"{d['latitude']}, {d['longitude']}"
    ),
    "latitude": ColumnForm("latitude lat", "breitengrad latitude latitud", _as_told("latitude")),
    "longitude": ColumnForm("longitude lng", "längengrad longitude longitud", _as_told("longitude")),
    "mobile": ColumnForm(
        "mobile cell_phone phone2",
        "handy portable móvil",
        lambda d, style: _phone({"phone": d.get("mobile", "")}, style),
    ),
    "maiden": ColumnForm(
        "maiden_name birth_name former_surname",
        "geburtsname nom_de_naissance apellido_de_soltera",
        _as_told("maiden"),
    ),
    "nickname": ColumnForm("nickname known_as alias", "spitzname surnom apodo", _as_told("nickname")),
}


def lay_out(
    records: list[Details], fields: tuple[str, ...], headings: HeadingStyle, rng: Random
) -> dict[str, list[str]]:
    """One file's columns by heading. Each file has its own style, and its own language or code."""
    style, language, prefix = HouseStyle.draw(rng), rng.randrange(3), rng.choice(["v", "col_", "F0", "x"])
    order = rng.sample(fields, len(fields)) if rng.random() < 0.3 else fields
    columns = {}
    for number, name in enumerate(order, 1):
        form = COLUMN_FORMS[name]
        heading = {
            "plain": rng.choice(form.plain.split()),
            "cryptic": f"{prefix}{number}",
            "foreign": form.foreign.split()[language],
        }[headings]
        values = [form.write(details, style) for details in records]
        columns[heading] = [value.upper() for value in values] if style.capitals else values
    return columns
