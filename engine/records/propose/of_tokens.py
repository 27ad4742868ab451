"""Files of tokens need no guessing: their headings name their fields."""

from engine.records.sources import source_names
from engine.records.table import RecordTable
from engine.records.tokens.headings import are_tokens, token_fields
from engine.spec.fields import Field


def fields_of_tokens(a: RecordTable, b: RecordTable | None) -> tuple[Field, ...]:
    """Empty for files of values."""
    own = [file.columns for file in a.stacked] or [one.columns.column_names for one in (a, b or a)]
    files = dict(zip(source_names(a, b), own, strict=False))
    return token_fields(files, bool(a.stacked)) if are_tokens(files) else ()
