"""The Files screen: from files to a spec, and from there to a linkage."""

from reviewer.screens.files.screen import FilesScreen

__all__ = ["FilesScreen"]
