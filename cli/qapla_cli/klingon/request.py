"""What the user has asked of a run, wherever it trains."""

import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from qapla_datasets.klingon.corpus import Corpus, symbols_of

SENTENCES_SHOWN = 5
SAMPLES_A_SEED = 1000


class Writer(Protocol):
    def write(self, seed: int, prompt: bytes = b"", temperature: float = 1.0) -> bytes: ...


@dataclass(frozen=True)
class Request:
    tokens: int | None
    stop_after: int | None
    seed: int
    save: Path | None
    plot: Path | None
    prompt: str
    temperature: float
    as_json: bool

    def prompt_symbols(self, corpus: Corpus) -> bytes:
        return symbols_of(unicodedata.normalize("NFKC", self.prompt), corpus.alphabet, "the prompt")

    def sample(self, writer: Writer, corpus: Corpus, number: int) -> str:
        """It begins with the prompt as it was typed."""
        prompt, seed = self.prompt_symbols(corpus), (SAMPLES_A_SEED * self.seed + number) % 2**32
        return self.prompt + corpus.spell(writer.write(seed, prompt, self.temperature)[len(prompt) :])
