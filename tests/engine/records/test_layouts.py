"""Proposals for invented files, against the columns that a person would pair."""

from dataclasses import replace

import pytest

from engine.records.propose.suggest import suggest_fields
from tests.engine.records.examples import renamed
from tests.engine.records.registers import invent

SIZE = 900
# Each field as its column in the first file and, if that differs, in the second; with any part that is cut.
EXPECTED = {
    "patients and deaths": (
        "PatientName.first=dec_fname; PatientName.middle=dec_mname; PatientName.last=dec_lname; "
        "DOB=date_of_birth; Sex=gender; Addr1.number=res_no; Addr1.street=res_street; Zip=res_zip; SSN=social"
    ),
    "customers and members": (
        "Customer.first=FirstName; Customer.last=LastName; Address.number=Street.number; "
        "Address.street=Street.street; Address.postcode=PostalCode; Mobile=Tel2; E-mail=Contact; "
        "Address.town=Town"
    ),
    "German": (
        "Vorname=RUFNAME; Name=NACHNAME; Geb.-Dat.=GEBJAHR; Anrede=GESCHL; Straße.number=HNR; "
        "Straße.street=STR; PLZ=WOHNORT.number; Ort=WOHNORT.street"
    ),
    "Spanish": (
        "Nombre=nombres; Primer apellido=apellidos.first; Segundo apellido=apellidos.last; "
        "F. nacimiento=fec_nac; Sexo=sexo; Municipio=localidad"
    ),
    "Russian": "Имя=ФИО.first; Фамилия=ФИО.last; Дата рождения=Год рождения; Город=Населённый пункт",
    "voters and patients": (
        "first_name=PatientName.first; midl_name=PatientName.middle; last_name=PatientName.last; "
        "birth_year=DOB; gender_code=Sex; mail_addr1.number=Addr1.number; "
        "mail_addr1.street=Addr1.street; zip_code=Zip; full_phone_number=HomePh; mail_city=City"
    ),
    "serial numbers": "name.first; name.middle; name.last; dob; town",
    "papers": "title; abstract; authors; venue; year",
    "duplicate surveys": "v101; v102; v103; v105; v106",
}


def origins(a, b=None):
    def origin(field):
        sides = (".".join(filter(None, (one.columns[0], one.part))) for one in (field.a, field.b or field.a))
        return "=".join(dict.fromkeys(sides))

    return sorted(map(origin, suggest_fields(a, b).settled_fields()))


@pytest.mark.parametrize("layout", EXPECTED)
def test_the_columns_are_paired_as_a_person_would_pair_them(layout):
    assert origins(*invent(layout, SIZE)[0]) == sorted(EXPECTED[layout].split("; "))


@pytest.mark.parametrize("layout", ["patients and deaths", "Spanish"])
def test_they_are_paired_as_well_without_their_names(layout):
    a, b = invent(layout, SIZE)[0]
    hidden = renamed(b)
    was = {
        new: old
        for new in hidden.columns.column_names
        for old in b.columns.column_names
        if hidden.columns[new] == b.columns[old]
    }

    def columns(second, names):
        fields = suggest_fields(a, second).fields
        return sorted((one.a.columns, one.kind, names((one.b or one.a).columns[0])) for one in fields)

    assert columns(hidden, was.get) == columns(b, str)


def test_a_quantity_is_cut_in_its_own_units_and_a_title_compared_by_rare_words():
    # Without its longitude, a latitude is just a quantity.
    firms = [
        one and replace(one, columns=one.columns.drop_columns("Longitude"))
        for one in invent("firms", SIZE)[0]
    ]
    fields = {
        field.name: field
        for files in (firms, invent("papers", SIZE)[0])
        for field in suggest_fields(*files).fields
    }
    assert max(fields["Latitude"].cuts) < 1 < max(fields["Employees"].cuts)
    assert (fields["Company Name"].kind, fields["title"].comparator) == ("organisation", "rare-words")


def test_a_birth_date_is_kept_in_a_file_without_duplicates():
    assert "DOB" in origins(invent("patients and deaths", SIZE)[0][0])
