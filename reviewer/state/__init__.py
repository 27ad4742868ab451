"""What the screens show, as snapshots and signals. QtCore only."""
