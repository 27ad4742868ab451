"""Sadinle's (2017) model of a bipartite matching, sampled on the candidate graph."""

from concurrent.futures import ThreadPoolExecutor, wait
from threading import Event

import numpy as np

from engine.bayes.chain import Chain, ChainInputs
from engine.bayes.graph import CandidateGraph
from engine.bayes.posterior import Posterior, SamplerSettings
from engine.progress import Progress, silent
from engine.threads import core_count

MAX_DRAWS = 4_000  # of all chains together; longer chains are thinned
MAX_DRAWS_OF_LARGE_GRAPH = 1_000
LARGE_GRAPH = 500_000  # edges
PRUNED_ABOVE = 20_000  # edges
PILOT_SWEEPS = 60
PRUNED_SHARE = 1e-4  # of the expected links, at most


def sample_posterior(
    graph: CandidateGraph, settings: SamplerSettings, progress: Progress = silent
) -> Posterior:
    """Run the chains side by side. Each has its own seed, so the draws do not depend on the cores."""
    if len(graph.pair) > PRUNED_ABOVE:
        graph = without_hopeless_edges(graph, settings, progress)
    limit = MAX_DRAWS if len(graph.pair) < LARGE_GRAPH else MAX_DRAWS_OF_LARGE_GRAPH
    step = -(-(settings.sweeps - settings.burn_in) // (limit // settings.chains))
    kept = range(settings.burn_in, settings.sweeps, step)
    moves = ChainInputs(graph, settings)
    seeds = np.random.SeedSequence(settings.seed or 0).spawn(settings.chains)
    chains = [Chain(moves, np.random.default_rng(seed)) for seed in seeds]
    stop = Event()
    # Threads only queue for the interpreter unless the compiled part of a sweep is long.
    workers = min(settings.chains, core_count()) if len(graph.pair) > 20_000 else 1
    with ThreadPoolExecutor(workers) as pool:
        running = [pool.submit(chain.run, kept, n * len(kept), stop) for n, chain in enumerate(chains)]
        try:
            while True:
                done = sum(chain.sweeps_done for chain in chains) / (settings.chains * settings.sweeps)
                progress("Drawing from the posterior", done)
                if not wait(running, timeout=0.1).not_done:
                    break
        finally:
            stop.set()
    spells = np.concatenate([spell for future in running for spell in future.result()])
    linked = np.bincount(spells["edge"], minlength=len(graph.pair)) > 0
    overlap_trace = np.array([chain.overlap for chain in chains])
    return Posterior(
        settings=settings,
        size_a=graph.size_a,
        size_b=graph.size_b,
        fixed=graph.fixed,
        pair=graph.pair[linked],
        a=graph.a[linked],
        b=graph.b[linked],
        spell_pair=(np.cumsum(linked, dtype=np.int32) - 1)[spells["edge"]],
        spell_start=spells["start"].copy(),
        spell_end=spells["end"].copy(),
        overlap=overlap_trace[:, kept].ravel(),
        overlap_trace=overlap_trace,
        agreement_trace=np.array([chain.agreement for chain in chains]),
    )


def without_hopeless_edges(
    graph: CandidateGraph, settings: SamplerSettings, progress: Progress = silent
) -> CandidateGraph:
    """Leave out the least likely edges, as far as a short chain on all of them shows that to be harmless.

    They then count as nonmatches, like the pairs outside blocking. Most of a large graph's edges go.
    """
    pilot = Chain(ChainInputs(graph, settings), np.random.default_rng(settings.seed or 0))
    probability = np.zeros(len(graph.pair))
    averaged = range(PILOT_SWEEPS // 2, PILOT_SWEEPS, 3)
    for sweep in range(PILOT_SWEEPS):
        progress("Setting hopeless pairs aside", sweep / PILOT_SWEEPS)
        pilot.sweep()
        if sweep in averaged:
            probability += np.minimum(pilot.odds_without_rivals(), 1) / len(averaged)
    rising = np.sort(probability)
    hopeless = int(np.searchsorted(np.cumsum(rising), PRUNED_SHARE * pilot.links))
    return graph.only(probability >= rising[min(hopeless, len(rising) - 1)])
