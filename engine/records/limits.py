"""The largest input that Pairdesk accepts."""

from engine.errors import PairdeskError

MAX_RECORDS = 20_000_000
MAX_COLUMNS = 500
MAX_CELL_LENGTH = 10_000  # characters
MAX_FILE_BYTES = 4 * 2**30


def check_size(name: str, records: int = 0, columns: int = 0) -> None:
    for count, limit, things in ((records, MAX_RECORDS, "records"), (columns, MAX_COLUMNS, "columns")):
        if count > limit:
            raise PairdeskError(f"{name} has {count:,} {things}; the limit is {limit:,}.")
