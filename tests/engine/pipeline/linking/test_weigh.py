"""Weighing pairs that are asked for, whether or not they are candidates."""

from dataclasses import replace

import numpy as np
import pytest

from engine.compare.merging import retaining
from engine.errors import PairdeskError
from engine.pipeline.linking.weigh import weigh


def forgetting(analysis, pair):
    """The project as if blocking had never found the pair."""
    kept, scores = np.arange(len(analysis.pairs)) != pair, analysis.scores
    terms = {name: term[kept] for name, term in scores.terms.items()}
    scores = replace(scores, weight=scores.weight[kept], terms=terms)
    ranking = replace(analysis.ranking, pairs=retaining(analysis.comparisons, kept), scores=scores)
    return replace(analysis, ranking=ranking)


@pytest.mark.parametrize("project", ["two_files", "one_file"])
def test_a_pair_weighs_what_it_would_as_a_candidate(project, request):
    analysis = request.getfixturevalue(project)
    known, scores = analysis.comparisons, analysis.scores
    for probability in (0.001, 0.5, 0.9999):
        pair = int(np.abs(scores.probability - probability).argmin())
        for asked in (analysis, forgetting(analysis, pair)):
            compared, weighed = weigh(asked, known.a[[pair]], known.b[[pair]])
            assert (compared.patterns[compared.pattern] == known.patterns[known.pattern[pair]]).all()
            assert weighed.weight == pytest.approx([scores.weight[pair]], abs=0.1)


def test_a_record_is_not_weighed_against_itself(one_file):
    with pytest.raises(PairdeskError, match="itself"):
        weigh(one_file, np.array([3]), np.array([3]))
