"""The Results screen: the decision rule, the export, the population estimates and the methods report."""

from reviewer.screens.results.screen import ResultsScreen

__all__ = ["ResultsScreen"]
