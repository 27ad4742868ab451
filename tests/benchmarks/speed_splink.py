"""Splink's side of the speed benchmark: `python -m tests.benchmarks.speed_splink FILES OUT`.

Tuned for speed: DuckDB reads the files itself, u comes from a million pairs, EM runs on pattern counts, no
columns are retained, and only pairs above one half leave the database.
"""

import sys
from pathlib import Path

import duckdb
import splink.comparison_level_library as levels
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

from engine.compare.scales import default_cuts
from tests.benchmarks.speed_task import FIELDS, PASSES

# Each trains the fields that it does not block on.
TRAINING_BLOCKS = (("first_name", "last_name", "age"), ("phone", "sex"))
SURE_MATCHES = ("first_name", "last_name", "house_number")
SURE_RECALL = 0.65


def comparison(field):
    name, cuts = field.name, default_cuts(field)
    if field.comparator == "number":
        partial = [levels.AbsoluteDifferenceLevel(name, cut) for cut in cuts]
    else:
        # The third argument lets DuckDB give up early on strings that cannot reach the cut.
        similarity = f"jaro_winkler_similarity({name}_l, {name}_r, 0.66)"
        partial = [levels.CustomLevel(f"{similarity} > {cut}") for cut in reversed(cuts)]
    exact = levels.ExactMatchLevel(name, term_frequency_adjustments=field.comparator == "jaro-winkler")
    return {
        "output_column_name": name,
        "comparison_levels": [levels.NullLevel(name), exact, *partial, levels.ElseLevel()],
    }


def blocking_rule(one):
    return block_on(
        *(f"substr({key.field}, 1, {key.length})" if key.length else key.field for key in one.keys)
    )


def main(files, out):
    connection = duckdb.connect()
    connection.execute("set enable_progress_bar = false")
    database = DuckDBAPI(connection)
    columns = ", ".join("age::smallint as age" if field.name == "age" else field.name for field in FIELDS)
    for name in "ab":
        connection.execute(
            f"create table {name} as select id, {columns} from read_csv(?, all_varchar = true)",
            [str(files / f"{name}.csv")],
        )
    settings = SettingsCreator(
        "link_only",
        [comparison(field) for field in FIELDS],
        [blocking_rule(one) for one in PASSES],
        unique_id_column_name="id",
        retain_matching_columns=False,
    )
    linker = Linker([database.register(name, dataset_display_name=name) for name in "ab"], settings, "ERROR")

    linker.training.estimate_probability_two_random_records_match([block_on(*SURE_MATCHES)], SURE_RECALL)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6)
    for keys in TRAINING_BLOCKS:
        linker.training.estimate_parameters_using_expectation_maximisation(
            block_on(*keys), estimate_without_term_frequencies=True
        )

    scored = linker.inference.predict(threshold_match_probability=0.5, warning_mode="never")

    connection.sql(
        f"""select id_l as id_a, id_r as id_b, match_weight, match_probability from {scored.physical_name}
        qualify row_number() over (partition by id_l order by match_weight desc, id_r) = 1
        and row_number() over (partition by id_r order by match_weight desc, id_l) = 1"""
    ).write_csv(str(out / "export" / "links.csv"))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
