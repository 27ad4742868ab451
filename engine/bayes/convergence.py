"""Whether the chains agree, and how many independent draws they are worth."""

import msgspec
import numpy as np

from engine.arrays import Floats, Ints
from engine.bayes.posterior import Posterior

R_HAT_LIMIT = 1.05
FEWEST_EFFECTIVE_DRAWS = 100


class Convergence(msgspec.Struct, frozen=True):
    r_hat: float  # of the overlap
    effective_draws: float  # of the overlap
    worst_r_hat: float  # of the overlap and each field's m
    settled: bool

    @property
    def sentence(self) -> str:
        figures = f"R-hat at most {self.worst_r_hat:.3f}, {self.effective_draws:,.0f} effective draws"
        if self.settled:
            return f"The chains agree ({figures})."
        return f"The chains have not settled ({figures}). Run the sampler with more sweeps."


def convergence(posterior: Posterior) -> Convergence:
    after = slice(posterior.settings.burn_in, None)
    overlap = posterior.overlap_trace[:, after]
    fields = np.moveaxis(posterior.agreement_trace[:, after], 2, 0)
    worst = max(r_hat(trace) for trace in (overlap, *fields))
    effective = effective_draws(overlap)
    settled = worst <= R_HAT_LIMIT and effective >= FEWEST_EFFECTIVE_DRAWS
    return Convergence(round(r_hat(overlap), 4), round(effective, 1), round(worst, 4), settled)


def r_hat(trace: Floats | Ints) -> float:
    """Gelman and Rubin's ratio on the chains (C, W) cut in half; 1 where nothing varies."""
    within, pooled = _variances(_halves(trace))
    return float(np.sqrt(pooled / max(within, pooled * 1e-6))) if pooled else 1.0


def effective_draws(trace: Floats | Ints) -> float:
    """The effective sample size, from the autocorrelations summed by Geyer's initial monotone sequence."""
    halves = _halves(trace)
    within, pooled = _variances(halves)
    if not pooled:
        return float(halves.size)
    length = halves.shape[1]
    spectrum = np.fft.rfft(halves - halves.mean(axis=1, keepdims=True), 2 * length)
    covariance = np.fft.irfft(np.abs(spectrum) ** 2)[:, :length].mean(axis=0) / (length - 1)
    correlation = 1 - (within - covariance) / pooled
    twos = correlation[: length // 2 * 2].reshape(-1, 2).sum(axis=1)
    time = 2 * np.minimum.accumulate(twos).clip(0).sum() - 1
    return float(halves.size / max(time, 1))


def _halves(trace: Floats | Ints) -> Floats:
    return trace[:, trace.shape[1] % 2 :].astype(float).reshape(2 * len(trace), -1)


def _variances(chains: Floats) -> tuple[float, float]:
    """The variance within chains, and that of all chains together."""
    length = chains.shape[1]
    within = chains.var(axis=1, ddof=1).mean()
    return within, within * (length - 1) / length + chains.mean(axis=1).var(ddof=1)
