"""The default model."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from engine.arrays import Floats, Ints
from engine.model.em import Iteration, run_em
from engine.model.fit import FieldFit, Fit, Scores, field_weight_sum
from engine.model.frequency import frequency_terms
from engine.model.rivals import MAX_LOG_ODDS, Graph, compete, propagate
from engine.pairs.comparisons import BLANK, DISAGREE, Comparisons
from engine.progress import Progress, silent
from engine.spec.linkage import Cardinality
from engine.spec.model import ModelSpec

K = dict(hcap=0.03, discount=0.0, smooth=1.0, blank=True, screen=-14.0, hfloor=0.0, verbose=False)


@dataclass(frozen=True, eq=False)
class Parameters:
    m: Floats
    h: Floats
    u: Floats
    matches: float
    households: float


def fit_anchored(
    comparisons: Comparisons, model: ModelSpec, cardinality: Cardinality, progress: Progress = silent
) -> tuple[Fit, Scores]:
    c = comparisons
    sizes = [len(f.levels) for f in c.fields]
    starts = np.cumsum([0, *sizes])
    field_of = np.repeat(np.arange(len(sizes)), sizes)
    P, F = c.patterns.shape
    design = csr_array(
        (np.ones(P * F), (c.patterns + starts[:-1]).ravel(), np.arange(P + 1) * F), shape=(P, starts[-1])
    )
    u0 = np.concatenate([f.u for f in c.fields])
    level = np.concatenate([np.arange(n) for n in sizes])
    is_house = np.array([f.role == "household" for f in c.fields])[field_of]
    exact = level == np.array(sizes)[field_of] - 1
    norm = lambda x: x / np.bincount(field_of, x)[field_of]
    blank = u0[starts[:-1]][field_of]
    known = norm(
        np.where(
            level == BLANK,
            0,
            np.where(
                exact,
                0.7,
                np.where(level == DISAGREE, 0.05, 0.25 / np.maximum(np.array(sizes)[field_of] - 3, 1)),
            ),
        )
    )
    guess = np.where(level == BLANK, blank, known * (1 - blank))
    T = c.all_pairs
    three = model.classes == 3 and is_house.any() and not is_house.all()
    rivals = model.rivals and not c.deduplicating and cardinality != "many-to-many"
    most = min(c.size_a, c.size_b) if cardinality == "one-to-one" else c.size_a
    freq, freq_h = frequency_terms(c) if model.frequencies else np.zeros((2, len(c)), np.float32)
    p = Parameters(guess, np.where(is_house, guess, u0), u0, most / 2, most * 1.0 if three else 0.0)

    def prior(p):
        if not rivals:
            return p.matches / (T - p.matches)
        if cardinality == "many-to-one":
            return p.matches / ((c.size_a - p.matches + 1) * c.size_b)
        return p.matches / ((max(c.size_a - p.matches, 0) + 1) * (max(c.size_b - p.matches, 0) + 1))

    def ratios(p):
        return np.exp(design @ np.log(p.m / p.u)), np.exp(design @ np.log(p.h / p.u)) * p.households / T

    def graph_of(keep):
        return Graph(
            c.a[keep],
            c.b[keep],
            np.zeros(c.size_a, bool),
            np.zeros(c.size_b, bool),
            cardinality == "one-to-one",
        )

    objective = ()
    for iterations in (8, model.iterations):
        lm, lh = ratios(p)
        keep = np.flatnonzero(np.log(lm * p.matches / T)[c.pattern] + freq > K["screen"])
        g, ef, eh = c.pattern[keep], np.exp(freq[keep].astype(float)), np.exp(freq_h[keep].astype(float))
        rest = c.counts - np.bincount(g, minlength=P)
        graph = graph_of(keep)
        state = [None]

        def step(p):
            lm, lh = ratios(p)
            house = lh[g] * eh
            odds = np.minimum(prior(p) * lm[g] * ef / (1 + house), np.exp(MAX_LOG_ODDS))
            if rivals:
                state[0] = propagate(graph, odds, 2, state[0])
                odds = odds * state[0].factor
            pm = odds / (1 + odds)
            mm = np.bincount(g, pm, P)
            hm = np.bincount(g, (1 - pm) * house / (1 + house), P) + rest * lh / (1 + lh)
            mc, hc = design.T @ mm, design.T @ hm
            m = norm(mc + K["smooth"] * (guess + u0) / 2)
            h = norm(hc + K["smooth"] * np.where(is_house, guess, u0))
            capped = np.minimum(h, np.where(level > DISAGREE, u0 + K["hcap"], 1))
            h = np.where(
                is_house, h, capped + (level == DISAGREE) * (1 - np.bincount(field_of, capped))[field_of]
            )
            u = u0
            if K["discount"]:
                u = norm(np.maximum(u0 * T - mc - (hc if K["hfloor"] else 0), K["discount"] * u0 * T))
            new = Parameters(m, h, u, max(mm.sum(), 1e-3), hm.sum())
            change = max(np.abs(m - p.m).max(), abs(new.matches - p.matches) / (p.matches + 1))
            return Iteration(new, float(np.log1p(odds).sum()), change)

        run = run_em(step, p, iterations, 1e-4, progress)
        p = run.parameters
        objective += run.objective
    lm, lh = ratios(p)
    prior_log_odds = float(np.log(p.matches / (T - p.matches)))
    terms = {
        "frequency": freq,
        "household": -np.log1p(lh[c.pattern] * np.exp(freq_h.astype(float))).astype(np.float32),
    }
    split = lambda x, i: tuple(x[starts[i] : starts[i + 1]].tolist())
    fields = tuple(
        FieldFit(
            f.name, split(p.m, i), split(p.u, i), split(np.log(p.m / p.u), i), split(p.h, i) if three else ()
        )
        for i, f in enumerate(c.fields)
    )
    pattern_weight = field_weight_sum(fields, c.patterns)
    weight = pattern_weight[c.pattern] + freq + terms["household"]
    if rivals:
        competition = compete(graph, np.exp(np.minimum(weight[keep] + np.log(prior(p)), MAX_LOG_ODDS)))
        factor = competition.free_a[c.a] * competition.free_b[c.b]
        factor[keep] = competition.factor
        terms["rivals"] = (np.log(factor) + np.log(prior(p)) - prior_log_odds).astype(np.float32)
        weight += terms["rivals"]
    sizes_ = {
        "match": float(p.matches),
        "household": float(p.households),
        "unrelated": float(T - p.matches - p.households),
    }
    fit = Fit(model, fields, sizes_, prior_log_odds, run.stop_reason, objective)
    return fit, Scores(weight.astype(np.float32), prior_log_odds, terms, pattern_weight - np.log1p(lh))
