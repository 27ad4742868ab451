"""Decision rules: from weights and labels to links, clusters and error rates."""
