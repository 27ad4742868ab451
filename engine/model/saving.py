"""A family's fitted parameters as the JSON that a `Fit` carries, and back."""

from typing import Any, TypeVar

import msgspec
import numpy as np

from engine.errors import PairdeskError
from engine.model.fit import NO_PARAMETERS

Fitted = TypeVar("Fitted")


def encode_parameters(parameters: object) -> msgspec.Raw:
    """Takes dataclasses, containers, numbers and arrays."""
    return msgspec.Raw(msgspec.json.encode(parameters, enc_hook=_from_array))


def decode_parameters(saved: msgspec.Raw, kind: type[Fitted]) -> Fitted:
    if saved == NO_PARAMETERS:
        raise PairdeskError("This fit was saved without its parameters by an earlier Pairdesk. Refit it.")
    return msgspec.json.decode(saved, type=kind, dec_hook=_to_array)


def _from_array(array: Any) -> object:
    if isinstance(array, np.generic):
        return array.item()
    return {"type": array.dtype.name, "shape": array.shape, "values": array.ravel().tolist()}


def _to_array(_: type, saved: dict[str, Any]) -> object:
    return np.array(saved["values"], saved["type"]).reshape(saved["shape"])
