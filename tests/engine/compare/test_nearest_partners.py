import numpy as np
import pyarrow as pa
import pytest

from engine.compare.nearest import nearest_partners
from engine.progress import silent
from engine.records.clean.standardise import standardise
from engine.records.table import RecordTable
from engine.spec.fields import Field, Recipe
from engine.spec.files import Source


def table(phones):
    ids = pa.chunked_array([[str(row) for row in range(len(phones))]])
    return RecordTable("people.csv", ids, pa.table({"phone": phones}), Source(), "")


@pytest.mark.parametrize("side", [0, 1])
def test_a_record_finds_its_partner_by_any_of_its_values(side):
    numbers = [str(number) for number in np.random.default_rng(0).integers(2 * 10**9, 10**10, 60)]
    ours = table([f"{first};{second}" for first, second in zip(numbers[:30], numbers[30:], strict=True)])
    theirs = table(numbers[:29:-1])
    field = Field("phone", "phone", "exact", Recipe(("phone",), separators=(";",)))
    records = standardise(*((theirs, ours) if side else (ours, theirs)), [field])
    rows = np.array([17, 3, 29])
    assert [near[0] for near in nearest_partners(records, side, rows, [range(20)], silent)] == [12, 26, 0]
