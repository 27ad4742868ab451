"""The secret that two organisations share, and the tokens that it makes of values."""

import hmac
from functools import cache
from typing import Literal

import msgspec
import pyarrow as pa

from engine.records.tokens.grains import SCHEMES, TOKEN_BREAK, scheme_for
from engine.spec.fields import Field

SECRET_BYTES = 32
# Hexadecimal digits. Whole values must not meet by chance among millions; a grain's few do no harm.
_WHOLE_DIGITS, _GRAIN_DIGITS, _FINGERPRINT_DIGITS = 15, 8, 12


class TokenKey(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pairdesk_token_key: Literal[1]  # the format
    secret: bytes
    fields: tuple[Field, ...]

    def __repr__(self) -> str:
        return f"TokenKey({self.fingerprint})"

    def _derived(self, *purpose: object) -> bytes:
        return hmac.digest(self.secret, msgspec.json.encode(purpose), "sha256")

    @property
    def fingerprint(self) -> str:
        return self._derived("fingerprint", self.pairdesk_token_key).hex()[:_FINGERPRINT_DIGITS]

    def cells(self, field: Field, values: pa.Array) -> pa.Array:
        """The tokens of each standardised value. A blank stays blank."""
        scheme, key = SCHEMES[scheme_for(field.kind)], self._derived("field", field.name)

        def token(grain: str, text: str, digits: int) -> str:
            return hmac.digest(key, f"{grain}:{text}".encode(), "sha256").hex()[:digits].upper()

        of_grain = cache(token)

        def cell(value: str) -> str:
            # The letter keeps a spreadsheet from taking a token for a number.
            tokens = ["T" + token("whole", whole, _WHOLE_DIGITS) if (whole := scheme.whole(value)) else ""]
            for grain in scheme.grains:
                texts = [*grain.texts(value), *[""] * grain.places][: grain.places]
                tokens += [text and of_grain(grain.name, text, _GRAIN_DIGITS) for text in texts]
            return TOKEN_BREAK.join(tokens) if any(tokens) else ""

        return pa.array([value and cell(value) for value in values.to_pylist()], pa.string())
