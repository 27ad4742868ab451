"""What a sample asks besides the usual: labels that are probably slips, and a first handful."""

import pytest

from engine.pipeline.clerical.sampling import next_pairs
from engine.pipeline.project.analysis import with_latest_labels
from engine.pipeline.project.labels import record_labels
from engine.review.ids import pair_ids
from engine.review.sampling import AGAIN, RANDOM
from tests.engine.checks.troubled import PEOPLE, linked


@pytest.mark.parametrize("is_ruling", [False, True])
def test_a_lone_verdict_against_near_certainty_is_asked_again_once(is_ruling, tmp_path):
    analysis, _ = linked(PEOPLE, tmp_path, "surname")
    surest, folder = analysis.ranking.linked(analysis.cutoffs)[:2], analysis.project.folder
    slip, right = pair_ids(analysis.a, analysis.b, *analysis.pairs.rows(surest))
    record_labels(folder, "clerk", [(*slip, "nonmatch"), (*right, "match")], known=is_ruling)
    analysis = with_latest_labels(analysis)
    first, second = (next_pairs(analysis, size) for size in (20, 40))
    assert (len(first), len(second)) == (20, 40)
    assert [(one.id_a, one.id_b) for one in first + second if one.reason == AGAIN] == [slip] * (not is_ruling)


@pytest.mark.parametrize(("size", "random"), [(10, 0), (16, 8)])
def test_a_first_handful_of_questions_has_no_random_part(size, random, tmp_path):
    analysis, _ = linked(PEOPLE, tmp_path, "surname")
    reasons = [one.reason for one in next_pairs(analysis, size)]
    assert (len(reasons), reasons.count(RANDOM)) == (size, random)
