"""The `pairdesk` command."""
