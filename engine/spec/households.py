"""Where each file's households come from."""

from collections.abc import Sequence

from msgspec.structs import replace

from engine.spec.base import Settings


class HouseholdSpec(Settings, frozen=True):
    """Records live together if they share the id in these columns or, in a file with none, the address."""

    a: tuple[str, ...] = ()  # columns of the first file; several where an id is unique only within a district
    b: tuple[str, ...] = ()
    address: tuple[str, ...] = ()  # fields
    enabled: bool = True
    sources: dict[str, tuple[str, ...]] = {}  # noqa: RUF012 - in place of `a` and `b`, by each source's name

    @property
    def is_complete(self) -> bool:
        return bool(self.address or (self.a and self.b) or len(self.sources) > 1)

    def ids(self, sources: Sequence[str] = ()) -> list[tuple[str, ...]]:
        """The columns in each of these sources or, with none, in each of two files."""
        return [self.sources.get(name, ()) for name in sources] or [self.a, self.b]

    def with_ids(self, ids: Sequence[tuple[str, ...]], sources: Sequence[str] = ()) -> "HouseholdSpec":
        """With these columns, as `ids` lists them."""
        if not sources:
            return replace(self, a=ids[0], b=ids[-1], sources={})
        named = {name: columns for name, columns in zip(sources, ids, strict=False) if columns}
        return replace(self, a=(), b=(), sources=named)
