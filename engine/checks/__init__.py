"""Checks of a linkage against what any clerk knows, so that a model which has gone wrong is not believed."""
