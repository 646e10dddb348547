"""The core's text mode on this PC."""

from dataclasses import dataclass
from typing import Any

from qapla_device.core import ffi, lib
from qapla_device.engine import method_named
from qapla_device.errors import DeviceError

MAX_SENTENCE_SYMBOLS = 200
SPEEDRUN_TOKENS = 1_500_000  # Enough to beat the best n-gram on real Klingon, with a margin.
VECTOR_WIDTHS = range(32, 257, 32)  # Each of four heads is whole vectors wide, and no sum passes 40 bits.
UNUSABLE = "this version of qapla cannot use the saved model: it is damaged, or from a newer version"


@dataclass(frozen=True)
class TextChoices:
    """What a user may change. None keeps the standard."""

    method: str | None = None
    width: int | None = None
    blocks: int | None = None
    step_sequences: int | None = None


STANDARD = TextChoices()


def text_config(symbols: int, tokens: int, seed: int, choices: TextChoices = STANDARD, on_board: bool = False) -> Any:
    """A qapla_text_config. A board trains in vectors, unless the chosen method or width rules that out."""
    defaults = lib.qapla_text_board_defaults if on_board else lib.qapla_text_defaults
    config = ffi.new("qapla_text_config *", defaults(symbols, tokens, seed))
    if choices.method is not None:
        config.model.method = method_named(choices.method)
    elif choices.width and choices.width not in VECTOR_WIDTHS:
        config.model.method = method_named("muon")
    shape = choices.width or 0, choices.blocks or 0, choices.step_sequences or 0
    if fault := lib.qapla_text_reshape(config, *shape):
        raise DeviceError(ffi.string(fault).decode())
    if not config.steps:
        step_tokens = config.model.context * (choices.step_sequences or 1)
        raise DeviceError(f"one training step needs at least {step_tokens} tokens")
    return config


def _reader(parts: bytes) -> tuple[Any, Any]:
    """A `qapla_part_reader *`, and the buffer that it points into, which the caller must hold on to."""
    held = ffi.from_buffer(parts)
    reader = lib.qapla_part_reader_of_memory(held, len(parts), lib.QAPLA_FORMAT_PARTS)
    return ffi.new("qapla_part_reader *", reader), held


def _stored(parts: bytes, tag: int) -> bytes:
    (reader, _held), found = _reader(parts), ffi.new("qapla_stored_part *")
    if not lib.qapla_part_find(reader, tag, lib.QAPLA_TEXT_PARTS_VERSION, found):
        raise DeviceError(UNUSABLE)
    return parts[found.offset : found.offset + found.length]


def stored_notes(parts: bytes) -> bytes:
    """The notes that `TextModel.saved` was given."""
    return _stored(parts, lib.QAPLA_TEXT_TAG_NOTES)


class TextModel:
    """Texts are bytes of symbols that the config knows, in which 0 ends a line."""

    def __init__(self, corpus: bytes, config: Any) -> None:
        self.corpus = corpus
        self._corpus = ffi.from_buffer("uint8_t[]", corpus)
        working_bytes = lib.qapla_text_memory_bytes(config, (self._corpus, len(corpus)))
        if not working_bytes:
            raise DeviceError("the text does not suit the model: it must end a line, and hold only known symbols")
        self._memory = ffi.new("uint8_t[]", working_bytes)
        self._text = lib.qapla_text_init(self._memory, working_bytes, config, (self._corpus, len(corpus)), ffi.NULL)
        self.steps: int = config.steps
        self.parameters: int = lib.qapla_model_parameters(ffi.addressof(config, "model"))
        self.memory_bytes: int = working_bytes + len(corpus)
        self.config: Any = lib.qapla_text_config_of(self._text)
        self.step_tokens: int = config.step_sequences * config.model.context

    @classmethod
    def restored(cls, parts: bytes, corpus: bytes | None = None) -> "TextModel":
        """The model that gave `parts`. It trains on as if it had never stopped, or on another corpus if given one."""
        (reader, _held), config = _reader(parts), ffi.new("qapla_text_config *")
        if not lib.qapla_text_load_config(reader, config):
            raise DeviceError(UNUSABLE)
        model = cls(corpus or _stored(parts, lib.QAPLA_TEXT_TAG_CORPUS), config)
        if not lib.qapla_text_load_state(model._text, reader):
            raise DeviceError(UNUSABLE)
        return model

    def saved(self, notes: bytes = b"") -> bytes:
        """The whole run, its corpus included, as the core's tagged parts."""
        span, counter = (ffi.from_buffer(notes), len(notes)), ffi.new("qapla_part_writer *")
        lib.qapla_text_save(self._text, span, counter)
        parts = ffi.new("uint8_t[]", counter.length)
        writer = ffi.new("qapla_part_writer *", lib.qapla_part_writer_to_memory(parts, len(parts)))
        lib.qapla_text_save(self._text, span, writer)
        return bytes(ffi.buffer(parts))

    def state(self) -> dict[int, bytes]:
        """All that training changes, by tag."""
        tags = range(lib.QAPLA_TEXT_TAG_PROGRESS, lib.QAPLA_TEXT_TAG_STATE_END)
        parts = (lib.qapla_text_state(self._text, tag) for tag in tags)
        return {part.tag: bytes(ffi.buffer(part.bytes, part.size)) for part in parts}

    def extend(self, tokens: int) -> None:
        """Follows the steps taken with a new schedule of at most this many tokens."""
        if fault := lib.qapla_text_extend(self._text, tokens):
            raise DeviceError(ffi.string(fault).decode())
        self.steps = self.config.steps

    def curve(self) -> dict[int, float]:
        """Training's bits per character over the model's whole life, by the tokens trained on."""
        curve = lib.qapla_text_curve_of(self._text)
        point_tokens = curve.point_steps * self.step_tokens
        return {min((point + 1) * point_tokens, self.tokens): curve.bits[point] for point in range(curve.points)}

    @property
    def steps_taken(self) -> int:
        return int(lib.qapla_text_steps_taken(self._text))

    @property
    def tokens(self) -> int:
        return int(lib.qapla_text_tokens_trained(self._text))

    def train(self, steps: int) -> float:
        """The mean bits per character over these steps."""
        return float(lib.qapla_text_train(self._text, steps))

    def score(self, held_out: bytes) -> float:
        return float(lib.qapla_text_score(self._text, (ffi.from_buffer("uint8_t[]", held_out), len(held_out))))

    def write(self, seed: int, prompt: bytes = b"", temperature: float = 1.0) -> bytes:
        """A sentence that begins with the prompt."""
        sentence = ffi.new("uint8_t[]", prompt + bytes(MAX_SENTENCE_SYMBOLS))
        capacity = len(prompt) + MAX_SENTENCE_SYMBOLS
        length = lib.qapla_text_continue(self._text, seed, temperature, sentence, len(prompt), capacity)
        return bytes(ffi.buffer(sentence, length))
