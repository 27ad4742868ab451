"""Taking records out of everything that a project holds."""
