"""Bit counting for kernels."""

import numpy as np

from engine.kernels import helper


@helper
def bit_count(bits: np.uint64) -> np.int64:
    # LLVM knows this idiom, and emits one instruction where the processor has it.
    bits = bits - (bits >> np.uint64(1) & np.uint64(0x5555555555555555))
    bits = (bits & np.uint64(0x3333333333333333)) + (bits >> np.uint64(2) & np.uint64(0x3333333333333333))
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64(bits * np.uint64(0x0101010101010101) >> np.uint64(56))
