"""A family whose model is fitted without labels, and then corrected by known nonmatches and by labels."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from itertools import dropwhile

import msgspec
import numpy as np

from engine.arrays import Floats, Ints
from engine.compare.labels import Labels
from engine.compare.merging import retaining
from engine.model.calibration.boosting import LEARNED_TERM, features_of, grow_trees, with_trees
from engine.model.calibration.correction import Regression, regress
from engine.model.calibration.evidence import Evidence, answers
from engine.model.calibration.features import Features
from engine.model.calibration.known_nonmatches import LEAST_LOG_ODDS, Discounts, fit_discounts
from engine.model.calibration.whole_people import of_whole_people, two_people
from engine.model.family import ModelFamily, ModelInput, Unlearned
from engine.model.fit import NO_PARAMETERS, Fit, HeldOutLoss, Scores, field_weight_sum
from engine.model.one_to_one.claims import claims_of
from engine.model.one_to_one.contest import RIVALS, rivals_term
from engine.model.pruning import pruned_scores
from engine.model.saving import decode_parameters, encode_parameters
from engine.model.terms import WeightTerm, reaching
from engine.progress import Progress, silent
from engine.spec.model import ModelSpec
from engine.threads import attended

KNOWN_NONMATCHES, LABELS = "known nonmatches", "labels"
CORRECTION_TERMS: tuple[WeightTerm[object], ...] = (
    WeightTerm(
        KNOWN_NONMATCHES,
        "Pairs that cannot be matches, since a record has a better link, look like this too often.",
        lambda *_: None,
    ),
    WeightTerm(LABELS, "What the labels show that the model gets wrong.", lambda *_: None),
    LEARNED_TERM,
)
_LINKS_SAMPLED = 2_000
_SCORING = "Scoring the pairs"


@dataclass(frozen=True, eq=False)
class Correction:
    discounts: Discounts | None = None
    terms: tuple[str, ...] = ()  # those among the `Features`
    regression: Regression | None = None
    labels: Ints | None = None  # `_keys` of those that bound the scores; kept only for a pruned run


class CorrectedFamily(ModelFamily):
    """Its `terms` end with `CORRECTION_TERMS`. In its own scores, labels only bind rivals and housemates."""

    weighs_against_all_pairs = True

    @abstractmethod
    def fit_unlabelled(self, data: ModelInput, model: ModelSpec, progress: Progress) -> Fit:
        """It must not look at `data.labels`: a refit with more labels keeps this fit."""

    @abstractmethod
    def uncorrected(self, fit: Fit, data: ModelInput) -> Scores: ...

    def uncorrected_and_pruned(self, fit: Fit, data: ModelInput) -> tuple[Ints, Scores]:
        return pruned_scores(self.terms, self.uncorrected(fit, data), data.labels)

    def fit(
        self, data: ModelInput, model: ModelSpec, earlier: Fit | None = None, progress: Progress = silent
    ) -> Fit:
        same = earlier and msgspec.structs.replace(earlier.model, label_weight=model.label_weight) == model
        if not (same and earlier and earlier.can_score):
            return self.fit_unlabelled(data, model, progress)
        return msgspec.structs.replace(earlier, correction=NO_PARAMETERS, trees="", warnings=())

    def learn(self, fit: Fit, scores: Scores, data: ModelInput) -> tuple[Fit, Scores]:
        progress, labels = data.workers.progress, data.labels.where(data.labels.pair >= 0)
        run, sent = (
            data.workers.run,
            ModelInput(data.pairs, data.cardinality, data.labels, barred=data.barred),
        )
        if fit.correction != NO_PARAMETERS:  # from `before_labels`
            discounts = decode_parameters(fit.correction, Correction).discounts
        elif discounts := run("Learning from known nonmatches", _discounts, fit, scores, sent):
            scores = run(_SCORING, self._corrected, fit, Correction(discounts), scores, sent)
        correction = Correction(discounts)
        weight = fit.model.label_weight or 0.0
        held_out: tuple[HeldOutLoss, ...] = ()
        if len(labels):
            terms = tuple(name for name in scores.terms if name != RIVALS)
            features = self.features(fit, scores, data, terms)
            evidence, likely = (
                _evidence(features, fit, scores, data, labels),
                np.flatnonzero(scores.probability > 0.5),
            )
            of_links = features.of(likely[:: 1 + len(likely) // _LINKS_SAMPLED])
            regression, weight, held_out = regress(
                evidence, of_links, fit.model.label_weight, self.label_weights, progress
            )
            if weight:
                correction = Correction(None, terms, regression)
                scores = attended(_SCORING, progress, self._corrected, fit, correction, scores, data)
                fine = features_of(data.pairs, scores, data.values)
                trees = attended("Learning from the labels", progress, grow_trees, fine, labels, weight)
                scores = attended(_SCORING, progress, with_trees, scores, trees, data.pairs, data.values)
                fit = msgspec.structs.replace(fit, trees=trees)
        bound = _keys(data.labels) if self.compares_fields and data.comparisons.pruned else None
        return msgspec.structs.replace(
            fit,
            label_weight=weight,
            label_count=len(labels),
            held_out=held_out,
            correction=encode_parameters(replace(correction, discounts=discounts, labels=bound)),
        ), scores

    def before_labels(self, fit: Fit, scores: Scores, data: ModelInput) -> Unlearned | None:
        if fit.correction == NO_PARAMETERS:
            return None
        if (earlier := decode_parameters(fit.correction, Correction)).labels is None:
            return None
        # Labels sway neighbours only where records compete, and through whole people they reach too far.
        sways = fit.unopposed_gain is not None and bool(reaching(self.terms, scores, "neighbours"))
        changed = np.setxor1d(earlier.labels, _keys(data.labels), assume_unique=True)[: None if sways else 0]
        if len(changed) and data.pairs.deduplicating:
            return None
        a, b = changed >> 32, (changed & 0xFFFFFFFF) >> 1
        is_there = (a < data.pairs.size_a) & (b < data.pairs.size_b)  # an erasure may have left fewer rows
        # The weight is added up anew, so that no rounding builds up from one refit to the next.
        terms = {name: term for name, term in scores.terms.items() if name not in (LABELS, LEARNED_TERM.name)}
        weight = field_weight_sum(fit.fields, data.comparisons.patterns).astype(np.float32)
        weight = sum((terms[name] for name in terms if name != RIVALS), weight[data.comparisons.pattern])
        if RIVALS in terms:
            terms[RIVALS] = np.zeros_like(weight)
        scores = _competed(fit, replace(scores, weight=weight, terms=terms), data)
        correction = encode_parameters(Correction(earlier.discounts))
        fit = msgspec.structs.replace(fit, correction=correction, trees="", warnings=())
        return Unlearned(fit, scores, (a[is_there], b[is_there]))

    def score(self, fit: Fit, data: ModelInput) -> Scores:
        return self._as_learned(fit, self.uncorrected(fit, data), data)

    def score_and_prune(self, fit: Fit, data: ModelInput) -> tuple[Ints, Scores]:
        kept, scores = self.uncorrected_and_pruned(fit, data)
        if fit.correction == NO_PARAMETERS:
            return kept, scores
        pairs = retaining(data.comparisons, kept)
        labels = replace(data.labels, pair=pairs.find(data.labels.a, data.labels.b))
        barred = None if data.barred is None else data.barred[kept]
        return kept, self._as_learned(fit, scores, replace(data, pairs=pairs, labels=labels, barred=barred))

    def features(self, fit: Fit, scores: Scores, data: ModelInput, terms: tuple[str, ...]) -> Features:
        nothing = np.zeros_like(scores.weight)
        values = {name: scores.terms.get(name, nothing) for name in terms}
        return Features(data.pairs, values, _own_log_odds(fit, scores))

    def _as_learned(self, fit: Fit, scores: Scores, data: ModelInput) -> Scores:
        if fit.correction == NO_PARAMETERS:
            return scores
        correction = decode_parameters(fit.correction, Correction)
        return with_trees(self._corrected(fit, correction, scores, data), fit.trees, data.pairs, data.values)

    def _corrected(self, fit: Fit, correction: Correction, scores: Scores, data: ModelInput) -> Scores:
        if correction.discounts is not None:
            term = correction.discounts.term(data.comparisons)
            scores = _with_term(fit, scores, data, KNOWN_NONMATCHES, term)
        if correction.regression is not None:
            term = correction.regression.term(self.features(fit, scores, data, correction.terms))
            if fit.unopposed_gain is None and reaching(self.terms, scores, "neighbours"):
                log_odds = scores.weight + np.float32(scores.prior_log_odds)
                term += of_whole_people(two_people(data.pairs, log_odds), data.labels, log_odds + term)
            scores = _with_term(fit, scores, data, LABELS, term)
        return scores


def _keys(labels: Labels) -> Ints:
    return labels.a.astype(np.int64) << 32 | labels.b.astype(np.int64) << 1 | labels.is_match


def _discounts(fit: Fit, scores: Scores, data: ModelInput) -> Discounts | None:
    if fit.unopposed_gain is None:
        return None
    own = _own_log_odds(fit, scores)
    wanted = own > LEAST_LOG_ODDS if data.barred is None else (own > LEAST_LOG_ODDS) & ~data.barred
    claims = claims_of(data.pairs, data.cardinality, np.flatnonzero(wanted))
    if claims is None or not len(claims.pair):
        return None
    return fit_discounts(data.comparisons, claims, own[claims.pair], scores.probability[claims.pair])


def _evidence(features: Features, fit: Fit, scores: Scores, data: ModelInput, labels: Labels) -> Evidence:
    claims = () if fit.unopposed_gain is None else data.pairs.claims(data.cardinality)
    as_rival = scores.probability.copy()
    as_rival[labels.pair] = 0
    log_odds = scores.weight[labels.pair].astype(float) + scores.prior_log_odds
    return answers(log_odds, features.against_rivals(labels.pair, claims, as_rival), labels.is_match)


def _own_log_odds(fit: Fit, scores: Scores) -> Floats:
    """(N,) those on which rivals compete: with the corrections, and without the model's later terms."""
    log_odds = scores.weight + np.float32(scores.prior_log_odds + (fit.unopposed_gain or 0))
    for name in dropwhile(lambda name: name != RIVALS, scores.terms):
        if name not in (KNOWN_NONMATCHES, LABELS):
            log_odds -= scores.terms[name]
    return log_odds


def _with_term(fit: Fit, scores: Scores, data: ModelInput, name: str, term: Floats) -> Scores:
    """The scores with one more term, once rivals have competed again."""
    return _competed(
        fit, replace(scores, weight=scores.weight + term, terms={**scores.terms, name: term}), data
    )


def _competed(fit: Fit, scores: Scores, data: ModelInput) -> Scores:
    if fit.unopposed_gain is None or RIVALS not in scores.terms:
        return scores
    rivals = rivals_term(data.pairs, data.cardinality, _own_log_odds(fit, scores), data.labels, data.barred)
    rivals += np.float32(fit.unopposed_gain)
    weight = scores.weight + (rivals - scores.terms[RIVALS])
    return replace(scores, weight=weight, terms={**scores.terms, RIVALS: rivals})
