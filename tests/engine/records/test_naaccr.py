import gzip

import pytest

from engine.errors import PairdeskError
from engine.records.read import naaccr
from engine.records.read.files import read_grid


def item(name, value):
    return f'<Item naaccrId="{name}">{value}</Item>'


def document(body, before=""):
    return f'{before}<NaaccrData xmlns="http://naaccr.org/naaccrxml" xmlns:x="urn:x">\n{body}\n</NaaccrData>'


CASES = document(
    f"{item('registryId', '01')}<x:Own>{item('sex', 'of an extension')}</x:Own>\n"
    f"<Patient>{item('patientIdNumber', '0007')}{item('nameLast', 'O’Hara &amp; Sons')}\n"
    f"<Tumor>{item('primarySite', 'C50')}</Tumor>\n"
    f"<Tumor>{item('primarySite', '<![CDATA[C<18]]>')}{item('grade', ' 2 ')}</Tumor></Patient>\n"
    f"<Patient>{item('patientIdNumber', '0008')}{item('sex', '1')}</Patient>"
)
ROWS = {
    "registryId": ["01"] * 3,
    "patientIdNumber": ["0007", "0007", "0008"],
    "nameLast": ["O’Hara & Sons"] * 2 + [""],
    "primarySite": ["C50", "C<18", ""],
    "grade": ["", "2", ""],
    "sex": ["", "", "1"],
}
WITH_PREFIX = CASES.replace("xmlns=", "xmlns:n=")
for tag in ("NaaccrData", "Patient", "Tumor", "Item"):
    WITH_PREFIX = WITH_PREFIX.replace(f"<{tag}", f"<n:{tag}").replace(f"</{tag}", f"</n:{tag}")
SAVED = {
    "plain.xml": CASES.encode(),
    "packed.xml.gz": gzip.compress(CASES.encode()),
    "marked.XML": CASES.encode("utf-8-sig"),
    "windows.xml": ('<?xml version="1.0" encoding="Cp1252"?>' + CASES).encode("cp1252"),
    "prefix.xml": WITH_PREFIX.encode(),
}


@pytest.mark.parametrize("block", [7, 2**20])
@pytest.mark.parametrize("name", SAVED)
def test_each_tumour_is_a_row_with_its_patient(tmp_path, monkeypatch, name, block):
    monkeypatch.setattr(naaccr, "_BLOCK_BYTES", block)
    (tmp_path / name).write_bytes(SAVED[name])
    grid = read_grid(tmp_path / name)
    assert grid.table.to_pydict() == ROWS
    assert grid.lines.tolist() == [4, 5, 6]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CASES.removesuffix("</NaaccrData>").encode(), "not well-formed XML: no element found, on line 7"),
        (gzip.compress(CASES.encode())[:-20], "unfinished gzip"),
        (b"<people/>", "not NAACCR's"),
        (document("").encode(), "no patients"),
        (document("<Tumor/>").encode(), "Line 2 .* Tumor within NaaccrData"),
        (document(f"<Patient>{item('sex', 1) * 2}</Patient>").encode(), "a second sex"),
        (document("<Patient><Item/></Patient>").encode(), "without a naaccrId"),
        (document(item("sex", "x" * 10_001)).encode(), "past the limit"),
        (document(item("sex", "&e;"), '<!DOCTYPE a [<!ENTITY e SYSTEM "beside.txt">]>').encode(), "DOCTYPE"),
        (b'<?xml version="1.0" encoding="nothing"?><a/>', "encoding"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_broken_files_are_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "a.xml").write_bytes(content)
    with pytest.raises(PairdeskError, match=message):
        read_grid(tmp_path / "a.xml")
