"""Panels for the methods of Winkler's paper: model settings, comparison, regions and residuals."""
