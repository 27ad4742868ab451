"""The published methods on which a linkage may rest, as the methods report cites them."""

_PROCEEDINGS = "Proceedings of the Section on Survey Research Methods, American Statistical Association"
_JASA = "Journal of the American Statistical Association"

# By the name under which the text cites it: its authors and year, its title, and where it appeared.
REFERENCES = {
    "Bai and Binette": (
        "Bai and Binette",
        "Population-size calibrated Bayes estimate for bipartite record linkage",
        "Poster, Department of Statistical Science, Duke University",
    ),
    "Fellegi and Sunter (1969)": (
        "Fellegi, I. P. and Sunter, A. B. (1969)",
        "A theory for record linkage",
        f"{_JASA}, 64, 1183–1210",
    ),
    "Friedman (2001)": (
        "Friedman, J. (2001)",
        "Greedy function approximation: a gradient boosting machine",
        "Annals of Statistics, 29(5)",
    ),
    "Sadinle (2017)": (
        "Sadinle, M. (2017)",
        "Bayesian estimation of bipartite matchings for record linkage",
        _JASA,
    ),
    "Winkler (1988)": (
        "Winkler, W. E. (1988)",
        "Using the EM algorithm for weight computation in the Fellegi-Sunter model of record linkage",
        f"{_PROCEEDINGS}, 667–671",
    ),
    "Winkler (2002)": (
        "Winkler, W. E. (2002)",
        "Methods for record linkage and Bayesian networks",
        "U.S. Bureau of the Census",
    ),
}


class Citations:
    """Notes which sources the text cites, so that the list at its end has those and no others."""

    def __init__(self) -> None:
        self._cited: set[str] = set()

    def cite(self, name: str) -> str:
        self._cited.add(name)
        return name

    def references(self) -> list[tuple[str, str, str]]:
        return [REFERENCES[name] for name in sorted(self._cited)]
