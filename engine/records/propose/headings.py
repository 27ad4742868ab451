"""What a column's heading hints about its content, in English and some other widely used languages."""

import re
from typing import Literal

from anyascii import anyascii

from engine.spec.fields import Kind

Hint = Kind | Literal["name", "middle-name", "birthplace", "month", "day"]

_BIRTH = (
    "birth|born|geburt|geboorte|naiss|nacim|nascit|nascim|fodsel|rozhden|urodz|chu sheng|"
    r"\bgeb\b|\b[dy]ob\b|\bnee? le\b|\bnac\b|\bb ?day\b"
)
_FIRST = (
    r"first|given|christian|fore ?name|\bf ?name|\bfn\b|vorname|prenom|voornaam|fornavn|fornamn|\bimie|"
    r"etunimi|rufname|\bimya\b|\bnombres\b"
)
_LAST = (
    r"last ?n|\blast$|sur ?n|family ?n|maiden|\b[ls] ?name|\bln\b|nachname|familienname|geburtsname|"
    r"apellido|cognome|sobrenome|apelido|achternaam|e[ft]ternavn|efternamn|nazwisko|sukunimi|nom de|"
    r"familiya|soyad"
)
_NATIONAL = (
    r"\b(ssn|nhs|nino|dni|nir|bsn|cpf|cpr|pesel|curp)\b|soc(ial)? ?sec|passport|national (id|ins|n[ou])|"
    r"personnummer|codice fiscale"
)
# The first that the values allow wins, so the more particular come first.
HINTS: tuple[tuple[Hint, str], ...] = (
    ("email", r"e ?mail|courriel|correo"),
    ("phone", r"phone|\btel\b|telefo|rufnummer|mobile|\bhandy\b|portable|\bmovil\b|\bcell\b|"
              r"\bfax\b|\bph\b|\bcelular|shou ji|dian hua"),
    ("organisation", r"compan|business|\bfirma?\b|organi[sz]at|employer|\bempresa|entreprise|supplier|"
                     r"vendor"),
    ("full-name", rf"full ?name|(?=.*({_FIRST})).*({_LAST})|nombre completo|nom complet|nome completo|"
                  rf"\bfio\b|xing ming"),
    ("middle-name", r"\bmid|otchestvo|patronym|\bm ?name|second ?name|\bmi\b|zweitname|segundo nombre|"
                    r"other names"),
    ("initial", r"initial|\binit\b"),
    ("date", r"date|\bdo[bd]\b|datum|fecha|\bdata\b|birthday|\bb ?day\b|\bdt\b|\bdat\b|ri qi"),
    ("given-name", _FIRST),
    ("surname", _LAST),
    ("birthplace", rf"(?=.*({_BIRTH})).*(place|city|town|count[yr]|state|parish|ort|lieu|lugar|luogo|"
                   rf"plaats)|\bpob\b"),
    ("age", r"\bage\b|\balter\b|\bedad\b|\beta\b|\bidade|leeftijd|vozrast"),
    ("year", r"year|\byob\b|\bb ?yr\b|\byr\b|jahr|annee|\bann?o\b|jaar|\bgod\b|\brok\b"),
    ("month", r"month|\bmob\b|\bmm\b|monat|\bmois\b|\bmese?\b|maand"),
    ("day", r"day\b|\bdd\b|tag\b|\bjour\b|\bdia\b|giorno|dag\b"),
    ("date", _BIRTH),
    ("year", _BIRTH),
    ("sex", r"\bsex[eo]?\b|gender|geschl|sesso|geslacht|\bgenero\b|\bpol\b|\bplec\b"),
    ("postcode", r"post(al)? ?code|zip|\bplz\b|postleit|(code|codigo) postal|\bcap\b|\bcep\b|\bpostn"),
    ("flat", r"\b(flat|apt|apartment|wohnung)\b|^(unit|suite)( ?(n[or]\b|num.*))?$"),
    ("house-number", r"(house|street|building|door|haus|huis) ?(n[or]\b|num)|^hnr$"),
    ("place", r"(?<!ni|pa|ri|lo)city|town|suburb|village|count(r)?y|\bstate\b|provinc|region|district|"
              r"locality|municip|parish|\bort\b|wohnort|stadt|ville|commune|ciudad|citta|comune|cidade|"
              r"plaats|localidad|gorod|miasto|cheng shi"),
    ("street", r"street|addr|\broad\b|strasse|anschrift|adres|\brue\b|calle|direccion|indirizzo|endereco|"
               r"straat|ulitsa|ulica"),
    ("identifier", rf"{_NATIONAL}|\bid\b|licen[cs]e|\bmrn\b"),
    ("number", r"height|weight|amount|price|income|salary|revenue|employees|latitude|longitude|"
               r"^(lat|lon|lng)$"),
    ("name", r"\bname\b|\bnom\b|\bnombre\b|\bnome\b|\bnaam\b|\bnavn\b"),
)  # fmt: skip
ANOTHER = (
    r"father|mother|parent|spouse|wife|husband|partner|guardian|\bkin\b|emergency|doctor|physician|"
    r"attending|vater|mutter|\b[pm]ere\b|[pm]adre"
)
FAMILY_NAMES = (
    r"maiden|\bnee\b(?! le)|birth ?(sur)?name|name at birth|married ?name|geburtsname|madchenname|"
    r"jeune fille|nom de naissance|soltera|meisjesnaam"
)
PET_NAMES = r"nick ?name|preferred (first )?name|goes by|spitzname|surnom|diminutif|apodo|roepnaam"
ALTERNATIVES = (
    rf"{FAMILY_NAMES}|{PET_NAMES}|alias|\baka\b|known as|\bdba\b|trad(e|ing) (as|name)|former|previous|"
    r"\b(prev|prior|old|alt|alternate|alternative)\b|other (sur|last|first|addr)|fruher|ancien|anterior"
)


def heading_words(name: str) -> str:
    """Lower-case words without numbers: "birthYear1940" gives "birth year"."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", anyascii(name))
    return " ".join(re.findall("[a-z]+", spaced.lower()))


def is_meaningless(name: str) -> bool:
    return heading_words(name) in ("", "c", "col", "column", "v", "var", "x", "f", "field", "unnamed")


def is_about_another(name: str) -> bool:
    """Whether it names a relative, or someone else who is not the record's own person."""
    return bool(re.search(ANOTHER, heading_words(name)))


def is_an_alternative(name: str) -> bool:
    """Whether it names another name or an earlier address of the record's own person."""
    return bool(re.search(ALTERNATIVES, heading_words(name))) and not is_about_another(name)


def is_a_name(name: str) -> bool:
    """Whether it says that it holds what the record is called."""
    return bool(re.search(r"\btit(le|el|re|ulo|olo)\b", heading_words(name))) or "name" in hints_of(name)


def has_subject(name: str) -> bool:
    """Whether it says more than "date" or "year", as "visit date" does."""
    return " " in heading_words(name)


def is_about_birth(name: str) -> bool:
    return bool(re.search(rf"{_BIRTH}|^age$", heading_words(name)))


def is_national_number(name: str) -> bool:
    """Whether it names a number that a person keeps for life, and that is the same in every office."""
    return bool(re.search(_NATIONAL, heading_words(name)))


def hints_of(name: str) -> list[Hint]:
    words = heading_words(name)
    return [hint for hint, pattern in HINTS if re.search(pattern, words)]
