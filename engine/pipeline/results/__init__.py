"""From a fitted project to links, error rates and reports."""
