"""A simulated file with a row for each visit of a patient, and a file that holds each person once."""

import numpy as np

import engine


def visits(people=400):
    """Both frames, and each patient's true partner. Some change their phone after the first visit."""
    a, b, truth = engine.simulate(records=people, seed=2)
    rng = np.random.default_rng(0)
    rows = a.loc[a.index.repeat(rng.integers(1, 4, len(a)))].rename(columns={"id": "patient_id"})
    rows = rows.assign(visit=(rows.groupby("patient_id").cumcount() + 1).astype(str)).reset_index(drop=True)
    moved = (rows.visit != "1") & (rng.random(len(rows)) < 0.5)
    rows.loc[moved, "phone"] = rng.integers(2_000_000, 9_999_999, moved.sum()).astype(str)
    rows["seen"] = [f"2020-{month:02}-01" for month in rng.integers(1, 13, len(rows))]
    born = {
        one: f"{2020 - int(age or 40)}-{rng.integers(1, 13):02}-{rng.integers(1, 29):02}"
        for one, age in zip(a.id, a.age.fillna(""), strict=True)
    }
    partner = dict(zip(truth.id_b, truth.id_a, strict=True))
    rows["date_of_birth"] = rows.patient_id.map(born)
    b["date_of_birth"] = [born.get(partner.get(one)) or rng.choice(list(born.values())) for one in b.id]
    rows, b = (one.drop(columns="age").fillna("") for one in (rows, b))
    return rows, b, {one: other for other, one in partner.items()}
