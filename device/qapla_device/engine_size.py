"""The largest text model that trains in a given memory, by the core's own memory plan."""

from bisect import bisect_left

import numpy as np

from qapla_device.core import ffi, lib
from qapla_device.engine import Config, Model, method_named
from qapla_device.text import VECTOR_WIDTHS

FIRMWARE_BYTES = 512 << 10
SYMBOLS = 35
WIDTHS = range(16, 1024, 8)
MOST_BLOCKS = 8  # Deeper and narrower would hold a few more parameters, and be of no more use.

METHODS = (
    "adamw",
    "muon",
    "adamw+8bit",
    "adamw+recompute+layerwise",
    "adamw+recompute+layerwise+8bit",
    "adamw+recompute+layerwise+8bit+16bit",
    "muon+recompute+layerwise+8bit+16bit",
    "adafactor+recompute+layerwise",
    "adafactor+recompute+layerwise+16bit",
)

# Fitted to counts under qemu, to which tests/device/nn/test_xtensa.py holds them.
INSTRUCTIONS_PER_MULTIPLY_ADD = 1.75
INSTRUCTIONS_PER_16BIT_WEIGHT = 20
INSTRUCTIONS_PER_8BIT_WEIGHT = {lib.QAPLA_OPTIMIZER_ADAMW: 105, lib.QAPLA_OPTIMIZER_MUON: 40}
VECTOR_INSTRUCTIONS_PER_MULTIPLY_ADD = 0.17
VECTOR_INSTRUCTIONS_PER_WEIGHT = 36
VECTOR_INSTRUCTIONS_PER_STREAM_VALUE = 215  # in each trip through a block: its norms, its softmax and its conversions


def text_model(method: str, width: int, blocks: int) -> Config:
    """The model that `qapla klingon` trains when given these three."""
    text = ffi.new("qapla_text_config *", lib.qapla_text_defaults(SYMBOLS, 0, 0))
    lib.qapla_text_reshape(text, width, blocks, 1)
    return Config.from_core(text.model, method)


def widest_model(method: str, blocks: int, memory_bytes: int) -> Config | None:
    widths = VECTOR_WIDTHS if method_named(method).vectors else WIDTHS

    def is_too_wide(width: int) -> bool:
        return not 0 < text_model(method, width, blocks).memory_bytes <= memory_bytes

    fitting = bisect_left(widths, True, key=is_too_wide)
    return text_model(method, widths[fitting - 1], blocks) if fitting else None


def largest_model(method: str, psram_bytes: int) -> Config | None:
    widest = (widest_model(method, blocks, psram_bytes - FIRMWARE_BYTES) for blocks in range(1, MOST_BLOCKS + 1))
    return max(filter(None, widest), key=lambda config: config.parameters, default=None)


def estimated_instructions_per_token(config: Config, step_sequences: int) -> int:
    """On Xtensa, from the multiply-adds of one real step on this computer."""
    model, method = Model(config), method_named(config.method)
    model.train_on_text(np.zeros((step_sequences, config.context + 1)), learning_rate=0)
    per_weight = method.weights_16bit * INSTRUCTIONS_PER_16BIT_WEIGHT
    per_weight += method.moments_8bit * INSTRUCTIONS_PER_8BIT_WEIGHT.get(method.optimizer, 0)
    per_multiply_add, per_token = INSTRUCTIONS_PER_MULTIPLY_ADD, 0
    if method.vectors:
        per_multiply_add = VECTOR_INSTRUCTIONS_PER_MULTIPLY_ADD
        per_weight += VECTOR_INSTRUCTIONS_PER_WEIGHT
        trips = 1 + (1 + method.layerwise) * (1 + method.recompute)
        per_token = VECTOR_INSTRUCTIONS_PER_STREAM_VALUE * trips * config.width * config.blocks
    per_step = per_multiply_add * model.multiply_adds + per_weight * config.parameters
    return int(round(per_token + per_step / (step_sequences * config.context), -3))
