"""Linking by tokens against linking by names: `python -m tests.benchmarks.tokens FOLDER`.

FOLDER has a.csv, b.csv and truth.csv, as `pairdesk simulate` writes them. Times are of whole commands.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import engine
from tests.benchmarks.timing import PAIRDESK, timed


def wall(*arguments):
    return timed(*PAIRDESK, *arguments).wall


def links(project, **rule):
    found = engine.results(project, trial=True, **rule).links
    return set(zip(found["id_a"], found["id_b"], strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    truth = set(pd.read_csv(folder / "truth.csv", dtype=str).itertuples(index=False, name=None))
    with TemporaryDirectory() as name:
        scratch, files = Path(name), ("a.csv", "b.csv")
        key = scratch / "study.key"
        times = {"clear": wall("link", *(folder / one for one in files), "--project", scratch / "clear")}
        engine.token_key(key, spec=scratch / "clear" / "spec.toml")
        made = [wall("tokens", "make", folder / one, "--key", key, "--out", scratch / one) for one in files]
        times["tokens"] = wall("link", *(scratch / one for one in files), "--project", scratch / "tokens")
        best = {way: links(scratch / way, rule="f-score") for way in times}
        for way, seconds in times.items():
            strict = links(scratch / way, false_match_rate=0.01)
            f1 = 2 * len(best[way] & truth) / (len(best[way]) + len(truth))
            print(
                f"{way}: linked in {seconds:.1f} s, F1 {f1:.4f}, "
                f"{len(strict - truth) / len(strict):.1%} false at a claimed 1%"
            )
    print(f"Tokens kept {len(best['tokens'] & best['clear']) / len(best['clear']):.1%} of the clear links.")
    print(f"Encoding took {made[0]:.1f} and {made[1]:.1f} s: {sum(made) / times['clear']:.2f} of a link.")


if __name__ == "__main__":
    main()
