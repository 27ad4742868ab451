"""Text as weighted words and letter groups (TF-IDF), for comparing it and for finding its neighbours."""
