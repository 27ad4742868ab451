"""One Markov chain over the matching and the parameters m and u."""

from threading import Event

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Ints
from engine.bayes.graph import CandidateGraph
from engine.bayes.posterior import SamplerSettings
from engine.bayes.sweep import add_levels, fill_ratios, relink, swap_partners


def no_link_weights(size_a: int, size_b: int, prior_links: float, prior_nonlinks: float) -> Floats:
    """A record's weight for staying unlinked, by the number n of links among the others."""
    larger, smaller = max(size_a, size_b), min(size_a, size_b)
    n = np.arange(smaller, dtype=float)
    weights = (larger - n) * (smaller - n - 1 + prior_nonlinks) / (n + prior_links)
    return np.append(weights, 1.0)  # with the smaller file used up, no candidate is free


def _starts(rows: Ints) -> tuple[Ints, Ints]:
    """Each edge's record, numbered among the records that have edges, and where their edges start."""
    _, record, degree = np.unique(rows, return_inverse=True, return_counts=True)
    return record.astype(np.int32), np.concatenate([[0], np.cumsum(degree)])


class ChainInputs:
    """What the chains share: the graph's edges by record, and the priors."""

    def __init__(self, graph: CandidateGraph, settings: SamplerSettings) -> None:
        self.graph, self.settings = graph, settings
        self.a, self.starts_a = _starts(graph.a)
        self.b, self.starts_b = _starts(graph.b)
        self.edges_a = np.arange(len(graph.a), dtype=np.int32)
        self.edges_b = np.argsort(graph.b, kind="stable").astype(np.int32)
        self.no_link = no_link_weights(
            graph.size_a, graph.size_b, settings.prior_links, settings.prior_nonlinks
        )


Spells = NDArray[np.void]
_SPELL = np.dtype([("edge", np.int32), ("start", np.uint16), ("end", np.uint16)])


class Chain:
    def __init__(self, moves: ChainInputs, random: np.random.Generator) -> None:
        self._moves, self._random = moves, random
        self._link_a = np.full(len(moves.starts_a) - 1, -1, np.int32)
        self._link_b = np.full(len(moves.starts_b) - 1, -1, np.int32)
        self.links = moves.graph.fixed
        self._m, self._u = self._first_parameters()
        self._ratio = np.empty(len(moves.a))
        self.sweeps_done = 0
        self.overlap = np.zeros(moves.settings.sweeps, np.int32)
        self.agreement = np.zeros((moves.settings.sweeps, len(moves.graph.levels)), np.float32)

    def run(self, kept: range, first_draw: int, stop: Event) -> list[Spells]:
        """Run the chain, and give the spells of the sweeps in `kept`, numbering draws from `first_draw`."""
        held, since = self._link_a.copy(), np.zeros(len(self._link_a), np.uint16)
        spells, draw = [], first_draw
        for sweep in range(len(self.overlap)):
            if stop.is_set():
                break
            self.sweep()
            self.overlap[sweep] = self.links
            self.agreement[sweep] = self._m[np.arange(len(self._m)), self._moves.graph.levels - 1]
            if sweep in kept:
                spells.append(_end_spells(held, since, self._link_a, draw))
                draw += 1
            self.sweeps_done += 1
        return [*spells, _end_spells(held, since, np.full_like(held, -1), draw)]

    def sweep(self) -> None:
        graph = self._moves.graph
        fill_ratios(self._ratio, self._m / self._u, graph.patterns, graph.pattern, graph.factor)
        self._draw_matching(self._ratio)
        self._m, self._u = self._draw_parameters()

    def odds_without_rivals(self) -> Floats:
        """(E,) each edge's last odds if both its records were free: a bound on its probability."""
        no_link = self._moves.no_link
        return self._ratio / no_link[min(self.links, len(no_link) - 2)]

    def _draw_matching(self, ratio: Floats) -> None:
        """Draw the matching, given m and u.

        Both files take a turn: a record that two tied rivals want changes hands only on its own turn.
        """
        moves, link_a, link_b, uniform = self._moves, self._link_a, self._link_b, self._random.random
        for starts, edges, partner, own, other in (
            (moves.starts_b, moves.edges_b, moves.a, link_b, link_a),
            (moves.starts_a, moves.edges_a, moves.b, link_a, link_b),
        ):
            self.links = relink(
                starts, edges, partner, ratio, own, other, moves.no_link, self.links, uniform(len(own))
            )
        swap_partners(moves.starts_a, moves.a, moves.b, ratio, link_a, link_b, uniform((len(link_a), 2)))

    def _draw_parameters(self) -> tuple[Floats, Floats]:
        graph, settings = self._moves.graph, self._moves.settings
        if (linked := graph.fitted_counts) is None:
            linked = graph.fixed_counts.copy()
            add_levels(linked, self._link_a, graph.patterns, graph.pattern)
        unlinked = np.maximum(graph.totals - linked, 0)
        return self._dirichlet(linked + settings.prior_m), self._dirichlet(unlinked + settings.prior_u)

    def _first_parameters(self) -> tuple[Floats, Floats]:
        """Starting values of m and u.

        Scattered, so that R-hat means something, but with matches agreeing more often than not.
        """
        graph = self._moves.graph
        if graph.fitted_counts is not None:
            return self._draw_parameters()
        leaning = np.ones_like(graph.totals)
        leaning[np.arange(len(leaning)), graph.levels - 1] = 2 * graph.levels
        return self._dirichlet(leaning), self._draw_parameters()[1]

    def _dirichlet(self, counts: Floats) -> Floats:
        """(F, L) a draw for each field over its modelled levels, and 1 at the others."""
        modelled = self._moves.graph.modelled
        mass = np.maximum(self._random.standard_gamma(counts), 1e-12) * modelled
        return np.where(modelled, mass / mass.sum(axis=1, keepdims=True), 1.0)


def _end_spells(held: Ints, since: Ints, now: Ints, draw: int) -> Spells:
    """The spells that end at `draw`; brings each record's `held` edge and its `since` up to date."""
    changed = np.flatnonzero(held != now)
    ended = changed[held[changed] >= 0]
    spells = np.empty(len(ended), _SPELL)
    spells["edge"], spells["start"], spells["end"] = held[ended], since[ended], draw
    held[changed], since[changed] = now[changed], draw
    return spells
