"""Where each file's households come from."""

from engine.spec.base import Settings


class HouseholdSpec(Settings, frozen=True):
    """Records live together if they share the id in these columns or, in a file with none, the address."""

    a: tuple[str, ...] = ()  # columns of the first file; several where an id is unique only within a district
    b: tuple[str, ...] = ()
    address: tuple[str, ...] = ()  # fields
    enabled: bool = True

    @property
    def is_complete(self) -> bool:
        return bool(self.address or (self.a and self.b))
