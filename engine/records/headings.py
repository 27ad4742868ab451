"""What a column's name says about its content, in English and the main European languages."""

import re
from typing import Literal

from anyascii import anyascii

from engine.spec.fields import Kind

Hint = Kind | Literal["name", "middle-name", "birthplace", "month", "day"]

_BIRTH = "birth|born|geburt|geboorte|naiss|nacim|nascit|nascim|fodsel"
_FIRST = r"first|given|christian|fore ?name|\bf ?name|\bfn\b|vorname|prenom|voornaam|fornavn|fornamn|\bimie|etunimi"
_LAST = (
    r"last ?n|\blast$|sur ?n|family ?n|maiden|\b[ls] ?name|\bln\b|nachname|familienname|geburtsname|apellido|"
    r"cognome|sobrenome|apelido|achternaam|e[ft]ternavn|efternamn|nazwisko|sukunimi|nom de"
)
# The first pattern that is found in the name wins, so the more particular come first.
HINTS: tuple[tuple[Hint, str], ...] = (
    ("email", r"e ?mail|courriel|correo"),
    ("phone", r"phone|\btel\b|telefo|mobile|\bcell\b|\bfax\b"),
    ("full-name", rf"full ?name|(?=.*({_FIRST})).*({_LAST})|nombre completo|nom complet"),
    ("middle-name", r"middle|\bm ?name|second ?name|\bmi\b|\bm$|other names"),
    ("initial", r"initial|\binit\b"),
    ("date", r"date|\bdo[bd]\b|datum|fecha|\bdata\b|birthday|\bb ?day\b"),
    ("given-name", _FIRST),
    ("surname", _LAST),
    ("birthplace", rf"(?=.*({_BIRTH})).*(place|city|town|count[yr]|state|parish|ort|lieu|lugar|luogo|plaats)|\bpob\b|\bbpl\b"),
    ("year", r"year|\byob\b|\bb ?y(r)?\b|\byr\b|jahr|annee|\bann?o\b|jaar"),
    ("month", r"month|\bb ?m\b|\bmob\b|\bmm\b|monat|\bmois\b|\bmese?\b|maand"),
    ("day", r"day\b|\bb ?d\b|\bdd\b|tag\b|\bjour\b|\bdia\b|giorno|dag\b"),
    ("date", _BIRTH),
    ("age", r"\bage\b|\balter\b|\bedad\b|\beta\b|idade|leeftijd"),
    ("sex", r"\bsex[eo]?\b|gender|geschlecht|sesso|geslacht|\bgenero\b"),
    ("postcode", r"post(al)? ?code|zip|\bplz\b|postleit|(code|codigo) postal|\bcap\b|\bcep\b|\bpostn"),
    ("house-number", r"(house|street|building|door|unit|flat|apt|apartment|haus|huis) ?(n[or]\b|num)|^(unit|flat|apt)$"),
    ("street", r"street|addr|\broad\b|strasse|adres|\brue\b|calle|direccion|indirizzo|endereco|straat"),
    ("place", r"\bcity|town|suburb|village|count(r)?y|\bstate\b|provinc|region|district|locality|municip|parish|"
              r"\bort\b|wohnort|stadt|ville|commune|ciudad|citta|comune|cidade|plaats"),
    ("identifier", r"\bid\b|\bssn\b|soc(ial)? ?sec|\bnhs\b|passport|licen[cs]e|\bmrn\b|\bnino\b"),
    ("name", r"\bname\b|\bnom\b|\bnombre\b|\bnome\b|\bnaam\b|\bnavn\b"),
)  # fmt: skip


def heading_words(name: str) -> str:
    """Lower-case words without numbers: "birthYear1940" gives "birth year"."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", anyascii(name))
    return " ".join(re.findall("[a-z]+", spaced.lower()))


def is_meaningless(name: str) -> bool:
    return heading_words(name) in ("", "c", "col", "column", "v", "var", "x", "f", "field", "unnamed")


def hint_of(name: str) -> Hint | None:
    words = heading_words(name)
    return next((hint for hint, pattern in HINTS if re.search(pattern, words)), None)
