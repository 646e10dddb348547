"""`klingon --port`, over a pseudo-terminal."""

import signal

import pytest

from qapla_device.board_text import BoardText
from qapla_device.core import lib
from tests.support.board import plugged_in
from tests.support.command import json_lines, qapla
from tests.support.klingon import TINY, klingon, sentences_in

SMALL_PSRAM_BYTES = max(900_000, lib.qapla_node_memory_bytes())


@pytest.fixture
def texts(tmp_path):
    (tmp_path / "train").write_text("nuqneH\ntlhIngan maH\nQapla'\n" * 200)
    (tmp_path / "valid").write_text("Qapla'\nnuqneH\n" * 10)
    return ("--train", tmp_path / "train", "--valid", tmp_path / "valid")


@pytest.mark.parametrize(("psram_bytes", "is_narrowed"), [(8 << 20, False), (SMALL_PSRAM_BYTES, True)])
def test_the_board_learns_what_the_pc_learns_in_a_model_that_fits_it(texts, psram_bytes, is_narrowed):
    with plugged_in(psram_bytes=psram_bytes) as board:
        *stages, last = json_lines("klingon", "--port", board.port, "--tokens", 8000, "--json", *texts)
    assert last["valid_bpc"] == last["pc_valid_bpc"] < stages[0]["glimpse_bpc"] - 1
    assert all(stage["train_bpc"] == pytest.approx(stage["pc_train_bpc"], abs=2e-4) for stage in stages)
    assert 7000 < last["tokens"] <= 8000
    assert last["parameters"] < last["memory_bytes"] < psram_bytes
    assert (last["parameters"] < 90_000) == is_narrowed


def test_the_board_trains_the_largest_model_of_qapla_size_by_its_method(texts):
    largest = json_lines("size", "--psram", "1M", "--json")[-1]
    chosen = [word for name in ("method", "width", "blocks") for word in (f"--{name}", largest[name])]
    with plugged_in(psram_bytes=1 << 20) as board:
        last = klingon("--port", board.port, "--tokens", 4000, *texts, *chosen)
    assert last["valid_bpc"] == last["pc_valid_bpc"] < 1.5
    assert last["parameters"] == pytest.approx(largest["parameters"], rel=0.05)


def test_without_a_token_count_the_boards_own_pace_sets_the_length(texts, monkeypatch):
    five_tokens_a_second = property(lambda self: self.timed_steps * 448 / 5, lambda *_: None)
    monkeypatch.setattr(BoardText, "training_s", five_tokens_a_second, False)
    with plugged_in() as board:
        result = qapla("klingon", "--port", board.port, *texts, *TINY)
    tokens = int(result.stdout.split("\n\nOn")[0].splitlines()[-1].split()[0].replace(",", ""))
    assert tokens == pytest.approx(5 * 600, rel=0.1)
    assert "5 tokens a second. Peak memory" in result.stdout


@pytest.mark.parametrize("shape", [TINY, ("--method", "muon+vector")])
def test_a_run_that_moves_to_a_board_and_back_ends_in_the_same_file(tmp_path, shape):
    new_run, whole, moved = (
        ("--train", sentences_in(tmp_path), "--tokens", 2048, *shape),
        tmp_path / "a",
        tmp_path / "b",
    )
    klingon(*new_run, "--save", whole)
    klingon(*new_run, "--stop-after", 512, "--save", moved)
    with plugged_in() as board:
        assert klingon("--port", board.port, "--load", moved, "--tokens", 1024, "--save", moved)["tokens"] == 1536
    klingon("--load", moved, "--tokens", 512, "--save", moved)
    assert moved.read_bytes() == whole.read_bytes()


def test_a_board_is_prompted_and_trains_a_finished_model_further_as_the_pc_does(tmp_path):
    model, on_pc, on_board = tmp_path / "model", tmp_path / "pc", tmp_path / "board"
    klingon("--train", sentences_in(tmp_path), "--tokens", 2048, *TINY, "--save", model)
    klingon("--load", model, "--tokens", 512, "--save", on_pc)
    prompted = ("--load", model, "--prompt", "ja", "--temperature", 0.7)
    with plugged_in() as board:
        assert klingon("--port", board.port, *prompted)["samples"] == klingon(*prompted)["samples"]
        klingon("--port", board.port, "--attach", "--tokens", 512, "--save", on_board, "--plot", tmp_path / "loss.svg")
    assert on_board.read_bytes() == on_pc.read_bytes()
    assert "tokens trained on" in (tmp_path / "loss.svg").read_text()


def test_ctrl_c_stops_the_board_and_saves_its_model(tmp_path, monkeypatch):
    new_run, train = ("--train", sentences_in(tmp_path), "--tokens", 2048, *TINY), BoardText.train

    def train_until_interrupted(board, steps):
        if board.steps_taken == 2:
            signal.raise_signal(signal.SIGINT)
        return train(board, steps)

    monkeypatch.setattr(BoardText, "train", train_until_interrupted)
    with plugged_in() as board:
        assert "has stopped" in qapla("klingon", "--port", board.port, *new_run, "--save", tmp_path / "model").stderr
        assert klingon("--load", tmp_path / "model")["tokens"] == 768
        assert klingon("--port", board.port, "--attach", "--tokens", 9999)["samples"] == klingon(*new_run)["samples"]


def test_a_model_that_is_damaged_on_the_cable_or_too_large_is_refused(tmp_path, monkeypatch):
    text, small, large, ask = sentences_in(tmp_path), tmp_path / "small", tmp_path / "large", BoardText._ask
    klingon("--train", text, "--tokens", 64, *TINY, "--save", small)
    klingon("--train", text, "--tokens", 64, "--width", 96, "--save", large, "--temperature", 0)
    monkeypatch.setattr(BoardText, "_ask", lambda board, line: {} if line.startswith("put 129 0") else ask(board, line))
    with plugged_in(psram_bytes=2 << 20) as board:
        assert "holds no model" in qapla("klingon", "--port", board.port, "--attach").stderr
        assert "do not fit this board's memory" in qapla("klingon", "--port", board.port, "--load", large).stderr
        assert "damaged on its way" in qapla("klingon", "--port", board.port, "--load", small).stderr
