"""What every part of a spec has in common."""

import msgspec


class Settings(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Immutable, written without its defaults, and strict about misspelt keys.

    Defaults are therefore part of the file format: changing one changes the meaning of saved specs.
    """
