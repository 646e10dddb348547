"""Putting a run on a board, and taking it back."""

import math
from dataclasses import replace
from typing import Any

from qapla_cli.klingon.request import Request
from qapla_cli.klingon.run import Run, notes_on
from qapla_cli.output import share_bar
from qapla_datasets.klingon.corpus import Corpus
from qapla_device.board_text import BoardText
from qapla_device.errors import DeviceError
from qapla_device.text import SPEEDRUN_TOKENS, TextChoices, TextModel, text_config

RUN_S = 600
PACING_STEPS = 3
SMALL_WIDTH = 32  # For a board that has no room for a table of grams.
CORPUS_SYMBOLS = 500_000  # What the flash holds beside a standard model.
HELD_OUT_SYMBOLS = 8_000  # Scoring is slow on the chip too.


def thinned(text: bytes, most_symbols: int) -> bytes:
    """Whole lines from all through the text, which may be sorted."""
    lines = text.split(b"\0")[:-1]
    kept = b"\0".join(lines[:: math.ceil(len(text) / most_symbols)])
    return kept[: most_symbols - 1].rstrip(b"\0") + b"\0"


def fits(model: TextModel, notes: bytes, board: BoardText) -> bool:
    return model.memory_bytes + len(notes) + 2 * HELD_OUT_SYMBOLS <= board.room_bytes


def fitted(corpus: Corpus, notes: bytes, request: Request, choices: TextChoices, board: BoardText) -> Any:
    for shape in choices, replace(choices, width=choices.width or SMALL_WIDTH):
        config = text_config(
            len(corpus.alphabet), request.tokens or SPEEDRUN_TOKENS, request.seed, shape, on_board=True
        )
        if fits(TextModel(corpus.train, config), notes, board):
            return config
    raise DeviceError("the text and a model do not fit this board's memory: pass fewer --tokens, or see `qapla size`")


def begin(board: BoardText, corpus: Corpus, notes: bytes, config: Any, replaces: bool) -> None:
    if board.goal and not replaces:
        raise DeviceError(
            "the board holds a model that it was left to train: "
            "collect it with `--attach --save FILE` once it has finished, or give it up with `--replace`"
        )
    board.clear(other_learning_too=replaces)
    with share_bar("sending the text") as progress:
        board.upload(corpus.train + notes, progress)
    board.begin(len(corpus.train), config)


def start_new(
    board: BoardText, whole: Corpus, on_grammar: bool, request: Request, choices: TextChoices, replaces: bool
) -> Run:
    train = thinned(whole.train, max(request.tokens or 0, CORPUS_SYMBOLS))
    corpus = Corpus(whole.alphabet, train, thinned(whole.valid, HELD_OUT_SYMBOLS))
    notes = notes_on(corpus, on_grammar)
    config = fitted(corpus, notes, request, choices, board)
    begin(board, corpus, notes, config, replaces)
    if not request.tokens:
        board.train(PACING_STEPS)
        step_s = max(board.training_s, 0.001) / PACING_STEPS
        config.steps = min(config.steps, max(1, round(RUN_S / step_s)))
        board.begin(len(train), config)
    return Run(corpus, TextModel(train, config), on_grammar)


def send(board: BoardText, run: Run, replaces: bool) -> None:
    if not fits(run.model, run.notes, board):
        raise DeviceError(
            f"the model and its texts do not fit this board's memory: they need "
            f"{run.model.memory_bytes + len(run.notes) + 2 * HELD_OUT_SYMBOLS:,} bytes of its {board.room_bytes:,}"
        )
    begin(board, run.corpus, run.notes, run.model.config, replaces)
    with share_bar("sending the model") as progress:
        board.take_state(run.model, run.notes, progress)


def fetch(board: BoardText) -> Run:
    with share_bar("fetching the model") as progress:
        return Run.restored(board.saved(progress))
