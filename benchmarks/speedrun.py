"""`make bench-speedrun`: how long a board would take to beat the best Kneser-Ney n-gram, from random weights.

The model trains on this computer in the chip's integer arithmetic, and a few of its steps are counted under qemu."""

import json
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks.xtensa import toolchain
from benchmarks.xtensa.cost import CYCLES_PER_S, estimated_cycles
from benchmarks.xtensa.guest import Call, Guest
from benchmarks.xtensa.training import lend_compute
from qapla_datasets.klingon.corpus import Corpus, read_sentences
from qapla_datasets.klingon.ngram import best_ngram
from qapla_device.core import ffi
from qapla_device.text import SPEEDRUN_TOKENS, TextChoices, TextModel, text_config

METHOD = "muon+vector"
COUNTED_STEPS = 8


def count_steps(corpus: bytes, config: Any, steps: int) -> Call:
    """On two cores, with the text in PSRAM. A first step fills the cache, and is not counted."""
    twin = TextModel(corpus, config)
    with Guest(count_psram=True) as guest:
        text = guest.allocate(len(corpus), psram=True), len(corpus)
        guest.write(text[0], corpus)
        description, compute = guest.put(ffi.buffer(config)[:]), lend_compute(guest, two_cores=True)
        memory = guest.allocate(twin.memory_bytes, psram=True)
        model = guest.call("text_start", memory, twin.memory_bytes, description, *text, compute).word
        guest.call("qapla_text_train", model, 1)
        call = guest.call("qapla_text_train", model, steps)
    twin.train(1)
    np.testing.assert_allclose(call.value("float"), twin.train(steps), rtol=1e-2)
    return call


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--tokens", default=SPEEDRUN_TOKENS, show_default=True, help="From 3 million, `arguments` need --port.")
@click.option("--seed", default=0, show_default=True)
def main(folder: Path, tokens: int, seed: int) -> None:
    toolchain.require_programs()
    corpus = Corpus.of(read_sentences(folder / "train.txt"), read_sentences(folder / "valid.txt"))
    config = text_config(len(corpus.alphabet), tokens, seed, TextChoices(METHOD), on_board=True)
    model, call = TextModel(corpus.train, config), count_steps(corpus.train, config, COUNTED_STEPS)
    model.train(model.steps)
    counted_tokens = COUNTED_STEPS * model.step_tokens
    seconds = estimated_cycles(call, in_vectors=True) / counted_tokens * model.tokens / CYCLES_PER_S
    sizes = {"parameters": model.parameters, "memory_bytes": model.memory_bytes}
    click.echo(json.dumps({"ngram_bpc": round(best_ngram(corpus)[0], 4), **sizes}))
    figures = {
        "arguments": ["--tokens", str(tokens), "--method", METHOD, "--seed", str(seed)],
        "two_core_instructions_per_token": round(call.longest_path_instructions / counted_tokens),
        "psram_bytes_per_token": round(call.psram_bytes / counted_tokens),
        "valid_bpc": round(model.score(corpus.valid), 4),
        "board_hours": round(seconds / 3600, 4),
    }
    click.echo(json.dumps(figures))


if __name__ == "__main__":
    main()
