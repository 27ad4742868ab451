"""A mask follows its column into everything that is made for a clerk, and fails closed."""

import csv
import shutil

import pytest

import engine
from engine.errors import PairdeskError
from engine.pipeline.clerical.offline import write_batch_file
from engine.pipeline.clerical.sampling import write_sample
from engine.pipeline.clerical.team import change_settings, cut_batches, team_overview
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.queue import publish_queue
from engine.review.batches import BatchPlan
from engine.review.layout import ReviewSettings
from engine.simulation.census import simulate
from tests.office import desk_of

SECRET = "C50SECRET"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def link(folder, heading, swapped=False):
    people, paths = simulate(120), [folder / "a.csv", folder / "b.csv"]
    for table, path, extra in zip((people.a, people.b), paths, ([heading], []), strict=True):
        rows = [row | dict.fromkeys(extra, f"{SECRET}{at % 3}") for at, row in enumerate(table.to_pylist())]
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
    engine.link(*(paths[::-1] if swapped else paths), project=folder / "p", id_column="id")
    return folder / "p"


def made_for_clerks(project, out):
    analysis = open_analysis(project)
    write_sample(analysis, 10, out / "sample.csv")
    (batch, *_) = cut_batches(analysis, "lead", BatchPlan(5, 0))
    write_batch_file(analysis, "lead", batch.number, "away", out / "one.pairbatch")
    files = [(out / name).read_bytes().decode("latin-1") for name in ("sample.csv", "one.pairbatch")]
    return [*files, repr(desk_of(project).view())]


@pytest.fixture
def project(tmp_path):
    change_settings(link(tmp_path, "diagnosis"), ReviewSettings(), ReviewSettings(hidden=((0, "diagnosis"),)))
    return tmp_path / "p"


@pytest.mark.parametrize(("heading", "swapped"), [("Diagnosis", False), ("diagnosis", True), ("dx", False)])
def test_a_hidden_column_stays_hidden_after_linking_again(project, tmp_path, heading, swapped):
    link(tmp_path, heading, swapped)
    made = made_for_clerks(project, tmp_path)
    assert not any(SECRET in one for one in made) and all("last" in one for one in made)
    assert any("hidden from them too" in one for one in open_analysis(project).warnings) == (heading == "dx")


def test_the_analyst_can_show_a_column_that_was_hidden_in_case(project, tmp_path):
    overview = team_overview(open_analysis(link(tmp_path, "ward")))
    line = next(line for line in overview.lines if line.name == "ward")
    change_settings(project, overview.settings, overview.settings.with_visibility(line, "shown"))
    publish_queue(open_analysis(project))
    assert all(SECRET in one for one in made_for_clerks(project, tmp_path)[:2])
    assert not any("hidden from them" in one for one in open_analysis(project).warnings)


def test_lost_settings_give_clerks_nothing_until_they_are_set_again(project, tmp_path):
    shutil.rmtree(project / "team")
    link(tmp_path, "diagnosis")
    for attempt in (lambda: made_for_clerks(project, tmp_path), lambda: desk_of(project)):
        with pytest.raises(PairdeskError, match="what clerks may see"):
            attempt()
    assert team_overview(open_analysis(project)).settings is None
    change_settings(project, None, ReviewSettings(masked=((0, "diagnosis"),), allow_reveal=False))
    assert not any(SECRET in one for one in made_for_clerks(project, tmp_path))
