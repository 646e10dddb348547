"""Saving, resuming and prompting on this computer."""

import random
import signal

import pytest
from matplotlib.image import imread

from qapla_datasets.klingon.corpus import hold_out
from qapla_device.text import TextModel
from tests.support.command import json_lines, qapla
from tests.support.klingon import TINY, klingon, sentences_in


@pytest.fixture(scope="module")
def new_run(tmp_path_factory):
    return ("--train", sentences_in(tmp_path_factory.mktemp("text")), "--tokens", 5120, *TINY)


@pytest.fixture(scope="module")
def whole(new_run, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "whole"
    return path, klingon(*new_run, "--save", path)


def test_a_loaded_model_trains_nothing_and_gives_the_same_result(whole):
    path, result = whole
    assert json_lines("klingon", "--load", path, "--json") == [result]


def test_a_seed_gives_the_same_samples_from_a_new_model_and_from_its_file(new_run, whole, tmp_path):
    result = klingon(*new_run, "--seed", 3, "--save", tmp_path / "model")
    assert result == klingon("--load", tmp_path / "model", "--seed", 3) != whole[1]


def test_a_run_in_three_sittings_ends_in_the_same_file(new_run, whole, tmp_path):
    path = tmp_path / "model"
    assert klingon(*new_run, "--stop-after", 1100, "--save", path)["tokens"] == 1024
    assert klingon("--load", path, "--tokens", 2048, "--save", path)["tokens"] == 3072
    assert klingon("--load", path, *new_run[:4], "--save", path) == whole[1]
    assert path.read_bytes() == whole[0].read_bytes()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_is_saved_and_resumes_to_the_bit(new_run, whole, tmp_path, monkeypatch, number):
    train, path = TextModel.train, tmp_path / "model"

    def train_until_interrupted(model, steps):
        if model.steps_taken == 6:
            signal.raise_signal(number)
        return train(model, steps)

    monkeypatch.setattr(TextModel, "train", train_until_interrupted)
    result = qapla("klingon", *new_run, "--save", path)
    assert result.exit_code == 1
    assert "after 1,792 tokens. `--load` with `--tokens 3328` finishes it" in result.stderr
    klingon("--load", path, "--tokens", 3328, "--save", path)
    assert path.read_bytes() == whole[0].read_bytes()


def test_a_finished_model_trains_further_and_on_other_text(whole, tmp_path):
    path, result = whole
    further = klingon("--load", path, "--tokens", 5120)
    assert further["tokens"] == 10240
    assert further["valid_bpc"] < result["valid_bpc"]
    (other := tmp_path / "other.txt").write_text("aaa\naaaa\n")
    before, after = (klingon("--load", path, "--train", other, *more) for more in ((), ("--tokens", 5120)))
    assert after["valid_bpc"] < before["valid_bpc"] - 1


def test_samples_continue_the_prompt_and_follow_the_seed_and_the_temperature(whole):
    def samples(*options):
        return qapla("klingon", "--load", whole[0], "--prompt", "ja", *options).stdout.splitlines()

    assert samples() == klingon("--load", whole[0], "--prompt", "ja")["samples"] != samples("--seed", 1)
    assert all(sample.startswith("ja") for sample in samples())
    assert len(set(samples())) > len(set(samples("--temperature", 0))) == 1


def test_the_plot_is_a_picture_with_both_curves(whole, tmp_path):
    klingon("--load", whole[0], "--tokens", 1024, "--plot", tmp_path / "loss.png")
    pixels = (255 * imread(tmp_path / "loss.png")[..., :3]).round()
    assert (pixels == (0x25, 0x63, 0xEB)).all(axis=-1).sum() > 100
    assert (pixels == (0x1F, 0x29, 0x37)).all(axis=-1).any()


@pytest.mark.parametrize("option", ["--load", "--save"])
def test_the_plot_never_takes_the_place_of_a_model(whole, tmp_path, monkeypatch, option):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "model.png").write_bytes(whole[0].read_bytes())
    result = qapla("klingon", "--load", whole[0], option, path, "--plot", "model.png")
    assert "--plot needs a file of its own" in result.stderr
    assert path.read_bytes() == whole[0].read_bytes()


def test_a_bad_file_is_refused_by_its_cause(whole, tmp_path):
    content, path, chance = whole[0].read_bytes(), tmp_path / "model", random.Random(0)

    def refusal(spoiled):
        path.write_bytes(spoiled)
        result = qapla("klingon", "--load", path, "--tokens", 1024, "--save", path)
        assert (result.exit_code, path.read_bytes()) == (1, spoiled)
        return result.stderr

    assert "is not a model" in refusal(b"")
    assert "not a saved model" in refusal(b"nuqneH\n" * 10)
    assert "from a newer qapla" in refusal(content[:8] + b"\2" + content[9:])
    assert "is damaged" in refusal(content + b"\0")
    for place in (16, 19, len(content) - 1, *chance.sample(range(20, len(content)), 20)):
        assert "is truncated" in refusal(content[:place])
        assert "is damaged" in refusal(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])


def test_a_save_that_fails_leaves_the_old_file(whole, tmp_path, monkeypatch):
    def disk_is_full(_):
        raise OSError("No space left on device")

    (path := tmp_path / "model").write_bytes(whole[0].read_bytes())
    monkeypatch.setattr("os.fsync", disk_is_full)
    assert "No space" in qapla("klingon", "--load", path, "--tokens", 256, "--save", path).stderr
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [whole[0].read_bytes()]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--prompt", "ja€"), "'€' (U+20AC), which the model does not know"),
        (("--width", 16), "keeps its method and shape"),
        (("--tokens", 10), "at least 256 tokens"),
        (("--tokens", 999, "--stop-after", 300), "needs --save"),
        (("--tokens", 999, "--save", "missing/model"), "cannot be written"),
        (("--tokens", 999, "--plot", "loss.txt"), "must end in .png"),
        (("--temperature", "nan"), "must be a number"),
        (("--detach",), "need --port"),
    ],
)
def test_mistakes_show_before_any_training(whole, options, cause):
    result = qapla("klingon", "--load", whole[0], *options)
    assert cause in result.stderr
    assert result.exit_code
    assert not result.stdout


@pytest.mark.parametrize("different", [2, 9, 10, 200])
def test_one_text_is_split_so_that_no_sentence_is_in_both_parts(different):
    lines = [f"{n}\n" for n in (*range(different), *random.Random(0).choices(range(different), k=300))]
    train, valid = (part.splitlines(keepends=True) for part in hold_out("".join(lines)))
    assert sorted(train + valid) == sorted(lines)
    assert not set(train) & set(valid)
    assert len(set(valid)) == max(1, different // 10)
