"""The stages of a run, one file each. `run.py` has their order."""
