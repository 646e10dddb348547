"""From counts to an estimate of time. docs/evidence.md gives the reasons."""

from benchmarks.xtensa.guest import Call

CYCLES_PER_S = 240e6
# The cycles that Espressif measured for esp-dsp's 16 x 16 matrix products, over the instructions that they take here.
FLOAT_CYCLES_PER_INSTRUCTION, VECTOR_CYCLES_PER_INSTRUCTION = 1.08, 1.2
CYCLES_PER_PSRAM_BYTE = CYCLES_PER_S / 57e6


def estimated_cycles(call: Call, in_vectors: bool) -> float:
    per_instruction = VECTOR_CYCLES_PER_INSTRUCTION if in_vectors else FLOAT_CYCLES_PER_INSTRUCTION
    return call.longest_path_instructions * per_instruction + call.psram_bytes * CYCLES_PER_PSRAM_BYTE
