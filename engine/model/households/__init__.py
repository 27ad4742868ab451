"""Linking households and their members together."""
