"""The command that runs the Bayesian sampler."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.cli.common import ProjectFolder, progress_bar
from engine.errors import PairdeskError

if TYPE_CHECKING:
    from engine.pipeline.results.population import FieldNoise, Population

commands = typer.Typer()


@commands.command()
def posterior(
    folder: ProjectFolder,
    chains: Annotated[int, typer.Option(help="Independent chains.")] = 4,
    sweeps: Annotated[
        int, typer.Option(help="Passes over the records in each chain; the first quarter is burn-in.")
    ] = 1000,
    seed: Annotated[int | None, typer.Option(help="For the draws; the project's by default.")] = None,
    prior_links: Annotated[
        float, typer.Option(help="The beta prior on the share of records that link: its a.")
    ] = 1.0,
    prior_nonlinks: Annotated[float, typer.Option(help="The same prior's b.")] = 1.0,
    prior_m: Annotated[float, typer.Option(help="The Dirichlet prior's count at each level of m.")] = 1.0,
    prior_u: Annotated[float, typer.Option(help="The same for u.")] = 1.0,
    plain: Annotated[
        bool,
        typer.Option(
            "--plain", help="Sadinle's model alone: none of the fit's extra terms, and blanks ignored."
        ),
    ] = False,
    truth: Annotated[
        Path | None, typer.Option(metavar="FILE", help="True pairs (id_a, id_b), only to measure noise from.")
    ] = None,
) -> None:
    """Estimate how many people are in both files.

    Draws one-to-one linkages from the Bayesian posterior.
    They stay in the project, for export's rules sadinle, augmented, f-score and count.

    \b
    Example:
      pairdesk posterior census --sweeps 2000
    """
    from engine.bayes.posterior import SamplerSettings
    from engine.pipeline.project.analysis import open_analysis
    from engine.pipeline.results import population

    settings = SamplerSettings(chains, sweeps, seed, prior_links, prior_nonlinks, prior_m, prior_u, not plain)
    with progress_bar() as progress:
        analysis = open_analysis(folder, progress)
        if reason := population.why_not_bayesian(analysis):
            raise PairdeskError(reason)
        from_truth = population.noise_from_truth(analysis, truth, progress) if truth else ()
        found = population.run_sampler(analysis, settings, progress).population
    _print_population(found)
    _print_noise(
        {"posterior": found.noise, "labels": population.noise_from_labels(analysis), "truth": from_truth}
    )
    print(population.explain_noise(analysis, from_truth or found.noise))


def _print_population(found: "Population") -> None:
    from engine.export.wording import percent
    from engine.pipeline.results.population import ASSUMPTIONS, COUNT_TITLES

    for name, title in COUNT_TITLES.items():
        if count := getattr(found.counts, name):
            print(f"{title}: {count.mean:,.0f} (95% interval {count.low:,.0f} to {count.high:,.0f})")
            print(f"  Assumes: {ASSUMPTIONS[name]}")
        else:
            print(f"{title}: no estimate, since the files may have no one in common.")
    print(found.convergence.sentence)
    print(f"\n{'Rule':12}{'Links':>12}{'Precision':>11}{'Recall':>9}{'F':>9}  (expected)")
    for rule, quality in found.estimates.items():
        precision, recall = percent(quality.expected_precision), percent(quality.expected_recall)
        print(f"{rule:12}{quality.links:12,}{precision:>11}{recall:>9}{quality.expected_f:9.4f}")


def _print_noise(sources: "dict[str, tuple[FieldNoise, ...]]") -> None:
    from engine.export.wording import percent

    known = {source: rates for source, rates in sources.items() if rates}
    width = max(len(rate.field) for rate in sources["posterior"]) + 6
    print("\n" + " " * width + "".join(f"{'from the ' + source:>22}" for source in known))
    print("Field".ljust(width) + f"{'Homonymy':>12}{'Variation':>10}" * len(known))
    for rates in zip(*known.values(), strict=True):
        cells = (f"{percent(rate.homonymy):>12}{percent(rate.variation):>10}" for rate in rates)
        print(rates[0].field.ljust(width) + "".join(cells))
