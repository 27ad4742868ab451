"""A set-up's terms in plain words."""

from engine.spec.blocking import KeyPart
from engine.spec.fields import Derivation, Part, Recipe, Role
from engine.spec.files import Format
from engine.spec.linkage import Cardinality

FORMATS: dict[Format, str] = {
    "delimited": "CSV or TSV", "fixed-width": "Fixed width", "xlsx": "Workbook", "parquet": "Parquet",
    "stata": "Stata", "spss": "SPSS", "sas": "SAS", "naaccr": "NAACCR XML",
}  # fmt: skip
ENCODINGS = {
    "utf-8": "UTF-8", "utf-16": "UTF-16", "cp1252": "Western", "cp1250": "Central European",
    "cp1251": "Cyrillic", "cp1253": "Greek", "cp1254": "Turkish", "mac-roman": "Mac Roman", "cp850": "DOS",
    "shift_jis": "Japanese", "gb18030": "Chinese",
}  # fmt: skip
SEPARATORS = {
    ",": "Comma",
    ";": "Semicolon",
    "\t": "Tab",
    "|": "Bar",
    " ": "Space",
    ":": "Colon",
    "^": "Caret",
}
ROLES: dict[Role, str] = {"person": "Person", "household": "Household"}
ROLE_TIP = "People who live together agree on a household's fields."
DERIVATIONS: dict[tuple[Derivation | None, Part | None], str] = {
    (None, None): "The whole column",
    ("split", "first"): "First name",
    ("split", "middle"): "Middle names",
    ("split", "last"): "Last name",
    ("split", "suffix"): "Suffix of a name (Jr, Sr)",
    ("split", "flat"): "Flat of an address",
    ("split", "number"): "House number",
    ("split", "street"): "Street without number",
    ("split", "town"): "Town of an address",
    ("split", "postcode"): "Postcode of an address",
    ("initial", None): "Initial",
    ("join", None): "Columns joined",
    ("concatenate", None): "Joined without spaces",
    ("remainder", None): "Words not in other columns",
    ("date-from-parts", None): "Date from three columns",
    ("point", None): "Latitude and longitude",
    ("year-of-date", None): "Year of a date",
    ("year-minus-age", None): "A year minus an age",
    ("date-minus-age", None): "A date minus an age",
    ("words", None): "Words of several columns",
    ("duration", None): "Duration, in seconds",
    ("hashed", None): "A hash, as it is",
}
KEY_PARTS: dict[KeyPart, str] = {
    "whole": "Whole value", "prefix": "First characters", "suffix": "Last characters",
    "soundex": "Sounds alike (Soundex)", "nysiis": "Sounds alike (NYSIIS)",
    "metaphone": "Sounds alike (Metaphone)",
    "year": "Year", "month-day": "Month and day", "window": "Within", "year-window": "Year within",
    "grid": "Within metres",    "nearest": "Nearest texts", "token": "One of its tokens",
}  # fmt: skip
CARDINALITIES: dict[Cardinality, str] = {
    "one-to-one": "No, each file holds a person once (one to one)",
    "many-to-one": "Yes, in the first file, as visits do (many to one)",
    "many-to-many": "Yes, in either file (many to many)",
}
RECORD_FILES = (
    "Records (*.csv *.tsv *.txt *.dat *.xlsx *.xlsm *.xls *.ods *.parquet *.dta *.sav *.por "
    "*.sas7bdat *.xpt *.xml *.xml.gz);;All files (*)"
)
SPEC_FILES = "Set-ups (*.toml);;All files (*)"


def describe(recipe: Recipe) -> str:
    if not recipe.columns:
        return "nothing"
    if recipe.derive == "hashed" and " [tokens " in recipe.columns[0]:
        return "its tokens"
    own = _one_source(recipe) + (" (list)" if recipe.separators else "")
    return " or ".join([own, *map(describe, recipe.also)])


def _one_source(recipe: Recipe) -> str:
    first, others = recipe.columns[0], recipe.columns[1:]
    match recipe.derive:
        case None:
            return f"{first} {recipe.offset:+}" if recipe.offset else first
        case "join" | "concatenate" | "date-from-parts" | "point" | "words":
            return " + ".join(recipe.columns)
        case "remainder":
            return f"rest of {first}"
        case "year-minus-age" | "date-minus-age":
            return f"{first} − {others[0]}" if others else f"{recipe.offset} − {first}"
        case "year-of-date":
            return f"year of {first}"
    return f"{first} ({recipe.part or recipe.derive})"
