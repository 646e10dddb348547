import math
import tempfile
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import click

from qapla_cli.klingon import handover
from qapla_cli.klingon.board import BoardRun, connected
from qapla_cli.klingon.computer import run_on_computer
from qapla_cli.klingon.request import Request
from qapla_cli.klingon.run import Run, grammar_texts, read_texts
from qapla_cli.output import json_option
from qapla_datasets.klingon.corpus import Corpus
from qapla_device.text import STANDARD, TextChoices, TextModel, text_config
from qapla_device.text_file import check_replaceable

FILE_TOKENS, GRAMMAR_TOKENS = 4_000_000, 400_000
MAX_PROMPT_CHARACTERS = 500
PICTURE_SUFFIXES = (".png", ".svg", ".pdf")

old_file = click.Path(exists=True, dir_okay=False, path_type=Path)
new_file = click.Path(dir_okay=False, path_type=Path)


@dataclass(frozen=True)
class Source:
    """Where the model and its texts come from."""

    train: Path | None
    valid: Path | None
    load: Path | None
    attach: bool

    def corpus(self, seed: int) -> Corpus:
        return Corpus.of(*(read_texts(self.train, self.valid) if self.train else grammar_texts(seed)))


@dataclass(frozen=True)
class Place:
    port: str | None
    detach: bool
    replace: bool


def check(source: Source, place: Place, request: Request, choices: TextChoices) -> None:
    other_files = {path.resolve() for path in (source.train, source.valid, source.load, request.save) if path}
    mistakes = {
        "--valid needs --train or --load": source.valid and not (source.train or source.load),
        "a saved model keeps its method and shape": (source.load or source.attach) and choices != STANDARD,
        "--attach, --detach and --replace need --port": not place.port
        and (source.attach or place.detach or place.replace),
        "--attach takes the model and its texts from the board": source.attach
        and (source.train or source.valid or source.load or place.replace),
        "with --detach there is nothing to keep yet: give --save and --plot to a later --attach": place.detach
        and (request.save or request.plot),
        "--stop-after needs --save, or the model would be lost": request.stop_after
        and not (request.save or place.port),
        "--temperature must be a number": math.isnan(request.temperature),
        f"--prompt takes at most {MAX_PROMPT_CHARACTERS} characters": len(request.prompt) > MAX_PROMPT_CHARACTERS,
        "--plot must end in .png, .svg or .pdf": request.plot and request.plot.suffix.lower() not in PICTURE_SUFFIXES,
        "--plot needs a file of its own": request.plot and request.plot.resolve() in other_files,
    }
    for mistake, is_made in mistakes.items():
        if is_made:
            raise click.UsageError(mistake)
    for path in filter(None, (request.save, request.plot)):
        try:
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
        except OSError as error:
            raise click.UsageError(f"{path} cannot be written: {error.strerror}") from error
    if request.save:
        check_replaceable(request.save)


def on_computer(source: Source, request: Request, choices: TextChoices) -> None:
    if source.load:
        run = Run.loaded(source.load, source.train, source.valid)
        run_on_computer(run, run.go_on(request.tokens), request)
        return
    corpus, tokens = source.corpus(request.seed), request.tokens or (FILE_TOKENS if source.train else GRAMMAR_TOKENS)
    model = TextModel(corpus.train, text_config(len(corpus.alphabet), tokens, request.seed, choices))
    run_on_computer(Run(corpus, model, on_grammar=not source.train), model.steps, request)


def on_board(source: Source, place: Place, request: Request, choices: TextChoices) -> None:
    with connected(str(place.port), may_be_busy=source.attach) as (board, name):
        if source.attach or source.load:
            run = Run.loaded(source.load, source.train, source.valid) if source.load else handover.fetch(board)
            request.prompt_symbols(run.corpus)  # A mistake in the prompt shows before the board is changed.
            had_finished, goal = not run.tokens_left, run.go_on(request.tokens)
            if source.load:
                handover.send(board, run, place.replace)
            elif had_finished and request.tokens:
                board.extend(request.tokens)
        else:
            corpus = source.corpus(request.seed)
            request.prompt_symbols(corpus)
            run = handover.start_new(board, corpus, not source.train, request, choices, place.replace)
            goal = run.model.steps
        BoardRun(board, name, run, request).carry_out(run.stop_point(goal, request), place.detach, source.attach)


@click.command()
@click.option("--train", type=old_file, help="Sentences to learn from: UTF-8, one a line.")
@click.option("--valid", type=old_file, help="Other sentences, which are only scored.  [default: a tenth of --train]")
@click.option(
    "--tokens",
    type=click.IntRange(1, 2**31),
    help=f"Train on at most this many.  [default: {FILE_TOKENS:,}; {GRAMMAR_TOKENS:,} on the grammar; none if loaded]",
)
@click.option("--seed", type=click.IntRange(0, 2**31), default=0, show_default=True)
@click.option("--save", type=new_file, help="Keep the model and its texts in this file, also after Ctrl-C.")
@click.option("--load", type=old_file, help="Start from a saved model. With --tokens it trains on.")
@click.option("--stop-after", type=click.IntRange(1, 2**31), help="Pause the run after this many tokens.")
@click.option("--prompt", default="", help="Every sample begins with this text.")
@click.option(
    "--temperature",
    type=click.FloatRange(0, 10),
    default=1.0,
    show_default=True,
    help="0 always takes the likeliest character, and more is wilder.",
)
@click.option("--plot", type=new_file, help="Draw the loss curve in this .png, .svg or .pdf file.")
@click.option(
    "--port", help="Train on the board at this serial port, or at `auto`; by default for ten minutes at most."
)
@click.option("--detach", is_flag=True, help="Leave the board to train alone, and end at once.")
@click.option("--attach", is_flag=True, help="Start from the model that the board holds. With --tokens it trains on.")
@click.option("--replace", is_flag=True, help="Give up whatever learning the board holds.")
@click.option(
    "--method",
    help="adamw, muon or adafactor, then any of +recompute, +layerwise, +8bit, +16bit and +vector."
    "  [default: muon; muon+vector on a board]",
)
@click.option(
    "--width",
    type=click.IntRange(8, 1024),
    help="Train a plain transformer this wide, with no table of n-grams: a multiple of 8.",
)
@click.option("--blocks", type=click.IntRange(1, 64), help="[default: by the length of the run]")
@click.option("--step-sequences", type=click.IntRange(1, 1024), help="Sequences of 64 tokens in each update.")
@json_option
def command(**options: Any) -> None:
    """Train a character model from random weights, keep it, and prompt it.

    With no files it learns a small built-in Klingon grammar, whose entropy is known.
    """

    def share_of(group: Any) -> Any:
        return group(**{field.name: options[field.name] for field in fields(group)})

    source, place, request, choices = map(share_of, (Source, Place, Request, TextChoices))
    check(source, place, request, choices)
    if place.port:
        on_board(source, place, request, choices)
    else:
        on_computer(source, request, choices)
