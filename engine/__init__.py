"""Pairdesk's linkage engine."""
