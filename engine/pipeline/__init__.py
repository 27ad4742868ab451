"""The one place that chains stages. The command line and the application both call it."""
