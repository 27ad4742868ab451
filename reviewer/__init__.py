"""Pairdesk's desktop application. No statistics and no file formats live here."""
