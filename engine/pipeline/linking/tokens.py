"""Making a key, and turning a file into tokens with it. Neither touches a project."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from engine.errors import PairdeskError
from engine.export.tables import table_format, unguarded, write_table
from engine.plural import counted
from engine.progress import Progress, silent
from engine.records.clean.standardise import standard_values
from engine.records.persons import ROW_IDS, is_folded, person_keys
from engine.records.persons import as_one_row as as_one_row
from engine.records.propose.given_fields import recipes_for as recipes_for
from engine.records.read.files import read_grid, read_records
from engine.records.table import VALUE_BREAK, RecordTable
from engine.records.tokens.headings import FURTHER_BREAK, are_tokens, heading
from engine.records.tokens.key import SECRET_BYTES, TokenKey
from engine.spec.fields import Field, Kind, Recipe
from engine.spec.files import Source
from engine.spec.kinds import KINDS
from engine.spec.origins import Origin
from engine.store.files import replacing_output
from engine.store.project import Project

_USUAL: dict[str, Kind] = {
    "given name": "given-name", "surname": "surname", "date of birth": "date", "sex": "sex",
    "house number": "house-number", "street": "street", "postcode": "postcode",
}  # fmt: skip
_STAND_IN_BYTES = 10
_LARGEST_KEY = 2**24  # bytes


@dataclass(frozen=True)
class MadeTokens:
    records: int
    fingerprint: str
    columns: dict[
        str, tuple[str, ...]
    ]  # from which each of the key's fields was made; none if it is left out

    @property
    def remarks(self) -> list[str]:
        made = [f"{name}: {', '.join(columns)}" for name, columns in self.columns.items() if columns]
        absent = [name for name, columns in self.columns.items() if not columns]
        return [
            f"Encoded {counted(self.records, 'record')} with the key {self.fingerprint}.",
            *made,
            *[f"Not encoded: {', '.join(absent)}. If the file has one, name its column."] * bool(absent),
        ]


def make_key(fields: Sequence[Field] | None, path: Path) -> TokenKey:
    """A new secret, for these fields or else the usual ones. A key is never replaced: its tokens need it."""
    if fields is None:
        fields = [
            Field(name, kind, "exact", Recipe(()), role="household" if KINDS[kind].at_home else "person")
            for name, kind in _USUAL.items()
        ]
    if not fields:
        raise PairdeskError("That set-up has no fields. Use the spec.toml of a project, or none.")
    if path.exists():
        raise PairdeskError(f"{path} already exists, and a key is never replaced. Choose another name.")
    if any(Project(folder).exists() for folder in path.absolute().parents):
        raise PairdeskError("Keep the key outside any project, whose folder is shared and backed up.")
    key = TokenKey(1, secrets.token_bytes(SECRET_BYTES), tuple(fields))
    with replacing_output(path) as temporary:
        temporary.touch(0o600)
        temporary.write_bytes(msgspec.json.format(msgspec.json.encode(key)) + b"\n")
    return key


def read_key(path: Path) -> TokenKey:
    with path.open("rb") as file:
        saved = file.read(_LARGEST_KEY).removeprefix(b"\xef\xbb\xbf")
    try:
        key = msgspec.json.decode(saved, type=TokenKey)
    except (msgspec.DecodeError, UnicodeError):
        key = None
    if key is None or len(key.secret) != SECRET_BYTES:
        raise PairdeskError(f"{path.name} is not a key of Pairdesk's, or is damaged. Ask for it again.")
    return key


def make_tokens(
    origin: Origin,
    source: Source,
    key_file: Path,
    out: Path,
    crosswalk: Path | None = None,
    chosen: Mapping[str, str] | None = None,
    progress: Progress = silent,
) -> MadeTokens:
    """With a `crosswalk`, ids leave as random stand-ins, and that file, which stays, says whose they are."""
    files = [one.resolve() for one in (origin, key_file, out, crosswalk) if isinstance(one, Path)]
    if len(set(files)) < len(files):
        raise PairdeskError("The records, the key, the tokens and the crosswalk must be different files.")
    table_format(out)
    key, table = read_key(key_file), read_records(origin, source, progress)
    if source.person_column and not is_folded(table):
        raise PairdeskError(f'{table.name} has no column "{source.person_column}".')
    if are_tokens({table.name: table.columns.column_names}):
        raise PairdeskError(f"{table.name} holds tokens already.")
    if not (recipes := recipes_for(as_one_row(table), key.fields, chosen or {}, progress)):
        raise PairdeskError(f"{table.name} has none of the key's fields. Name their columns with --column.")
    if is_folded(table) and ROW_IDS in table.columns.column_names:
        keys = person_keys(table.ids)
        table = replace(table, ids=pc.if_else(pc.equal(keys, ""), table.ids, keys))
    columns = {"id": table.ids}
    for done, (field, recipe) in enumerate(recipes.items()):
        progress("Making the tokens", done / len(recipes))
        columns |= _tokens_of(table, field, recipe, key)
    tokens = pa.table(columns)
    if crosswalk is not None:  # in the stand-ins' order, so that the file's own order says nothing
        tokens = tokens.set_column(0, "id", _stand_ins(table, crosswalk)).sort_by("id")
    write_table(
        tokens, out, exact_text=True, progress=progress, source=origin if isinstance(origin, Path) else None
    )
    made_of = {
        one.name: table.spelling_of(recipes[one].all_columns) if one in recipes else () for one in key.fields
    }
    return MadeTokens(len(table), key.fingerprint, made_of)


def _tokens_of(table: RecordTable, field: Field, recipe: Recipe, key: TokenKey) -> dict[str, pa.Array]:
    """A column of each record's first value and, if any has more, one of the rest."""
    values, index = standard_values(table, structs.replace(recipe, pooled=is_folded(table)), field.kind)
    lists = pc.split_pattern(values, VALUE_BREAK)
    single = lists.flatten().dictionary_encode()
    cells = pa.ListArray.from_arrays(lists.offsets, key.cells(field, single.dictionary).take(single.indices))
    columns = {heading(field, key.fingerprint): pc.list_element(cells, 0).take(index)}
    if len(single) > len(values):
        further = pc.binary_join(pc.list_slice(cells, 1), FURTHER_BREAK)
        columns[heading(field, key.fingerprint, further=True)] = further.take(index)
    return columns


def _stand_ins(table: RecordTable, crosswalk: Path) -> pa.ChunkedArray:
    """A record keeps the stand-in that the crosswalk has for it, so that a delivery can correct it."""
    known = pa.table({"id": table.ids[:0], "stand_in": table.ids[:0]})
    if crosswalk.exists():
        if not table.source.has_ids:
            raise PairdeskError(f"{table.name} has no id to look up in {crosswalk.name}. Name it, with --id.")
        known = read_grid(crosswalk, expect=known.column_names).table.select(known.column_names)
        known = known.set_column(0, "id", unguarded(known["id"]))
    new = table.ids.filter(pc.invert(pc.is_in(table.ids, known["id"])))
    drawn = pa.array([f"S{secrets.token_hex(_STAND_IN_BYTES).upper()}" for _ in range(len(new))], pa.string())
    known = pa.concat_tables([known, pa.table({"id": new, "stand_in": drawn})])
    with replacing_output(crosswalk) as temporary:
        write_table(known, temporary)
        temporary.chmod(0o600)
    return known["stand_in"].take(pc.index_in(table.ids, known["id"]))
