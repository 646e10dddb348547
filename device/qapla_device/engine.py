"""The C transformer from Python: a model's description, its memory plan, and a model to train."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qapla_device.core import ffi, lib
from qapla_device.errors import DeviceError

__all__ = ["Config", "Model"]

Floats = NDArray[np.float32]
# Takes a sequence's number in the step and its outputs; returns its loss and the loss's gradient by those outputs.
Loss = Callable[[int, Floats], tuple[float, ArrayLike]]


def method_named(name: str) -> Any:
    """The `qapla_method` for an optimiser and any savings, such as `muon+layerwise+8bit`."""
    method = ffi.new("qapla_method *")
    if fault := lib.qapla_method_parse(name.replace("\0", "?").encode(errors="replace"), method):
        raise DeviceError(f"unknown method {name[:80]!r}: {ffi.string(fault).decode()}")
    return method[0]


def fields_of(struct: Any) -> dict[str, Any]:
    return {name: getattr(struct, name) for name, _ in ffi.typeof(struct).fields}


class MemoryPlan(NamedTuple):
    weight_bytes: int
    gradient_bytes: int
    optimizer_bytes: int
    activation_bytes: int
    scratch_bytes: int


@dataclass(frozen=True, kw_only=True)
class Config:
    """A `qapla_model_config`; nn/config.h explains each field."""

    symbols: int = 0
    inputs: int = 0
    outputs: int
    width: int
    hidden: int
    heads: int
    blocks: int
    context: int
    batch: int = 1
    rotary_positions: bool = False
    learned_positions: bool = False
    linear_path: bool = False
    weight_decay: float = 0.0
    method: str = "adamw"
    gram_rows: int = 0
    grams: int = 0
    gram_sequences: int = 0
    gram_decay: float = 0.0

    @classmethod
    def from_core(cls, struct: Any, method: str) -> "Config":
        """The shape of a `qapla_model_config`, under the named method."""
        fields = fields_of(struct)
        fields["method"] = method
        return cls(**fields)

    def c_fields(self) -> dict[str, object]:
        return vars(self) | {"method": fields_of(method_named(self.method))}

    def c_struct(self) -> Any:
        return ffi.new("qapla_model_config *", self.c_fields())

    @property
    def fault(self) -> str | None:
        fault = lib.qapla_model_config_fault(self.c_struct())
        return ffi.string(fault).decode() if fault else None

    @property
    def parameters(self) -> int:
        return int(lib.qapla_model_parameters(self.c_struct()))

    @property
    def memory_bytes(self) -> int:
        return int(lib.qapla_model_memory_bytes(self.c_struct()))

    @property
    def memory_plan(self) -> MemoryPlan:
        return MemoryPlan(**fields_of(lib.qapla_model_memory_plan(self.c_struct())))


class Step(NamedTuple):
    applied: bool  # False if the loss or a gradient was not finite
    loss: float
    gradient_norm: float


class Model:
    """A model in exactly the memory that its plan asks for. `compute` is a `qapla_compute *`."""

    def __init__(self, config: Config, seed: int = 0, compute: Any = ffi.NULL) -> None:
        if config.fault:
            raise DeviceError(config.fault)
        self.config = config
        self._memory = ffi.new("uint8_t[]", config.memory_bytes)
        self._compute = compute
        self.pointer = lib.qapla_model_init(self._memory, len(self._memory), config.c_struct(), compute, seed)

    @property
    def weights(self) -> NDArray[Any]:
        """A view of the model's own memory, as are `gram_table` and `optimizer_state`."""
        dtype = np.int16 if method_named(self.config.method).weights_16bit else np.float32
        return self._weight_bytes()[0].view(dtype)

    @property
    def gram_table(self) -> NDArray[np.int8]:
        """The weights that follow those of the tensors, in units of 1/256."""
        return self._weight_bytes()[1].view(np.int8).reshape(-1, lib.QAPLA_GRAM_WIDTH)

    @property
    def optimizer_state(self) -> NDArray[np.uint8]:
        return self._view(lib.qapla_model_optimizer_state(self.pointer))

    @property
    def multiply_adds(self) -> int:
        return int(lib.qapla_model_multiply_adds(self.pointer))

    def predict(self, inputs: ArrayLike) -> Floats:
        """From tokens [sequences][length] or values [sequences][length][inputs], to [sequences][length][outputs]."""
        batch, _held = self._batch(inputs)
        outputs = np.empty((batch.sequences, batch.length, self.config.outputs), np.float32)
        if not lib.qapla_model_predict(self.pointer, batch, ffi.from_buffer("float[]", outputs)):
            raise DeviceError("the batch does not fit the model")
        return outputs

    def train(self, inputs: ArrayLike, loss: Loss, learning_rate: float) -> Step:
        shape = (np.shape(inputs)[1], self.config.outputs)

        def judge(_context: Any, sequence: int, outputs: Any, gradients: Any) -> float:
            value, gradient = loss(sequence, _floats(outputs, shape))
            _floats(gradients, shape)[:] = gradient
            return value

        return self._step(inputs, ffi.callback("qapla_loss", judge, error=np.nan), ffi.NULL, learning_rate)

    def train_on_text(self, tokens: ArrayLike, learning_rate: float) -> Step:
        """Learns to predict each token of [sequences][length + 1] from those before it."""
        windows = np.asarray(tokens, np.uint16)
        targets = ffi.from_buffer("uint16_t[]", np.ascontiguousarray(windows[:, 1:]))
        task = ffi.new("qapla_cross_entropy *", (targets, windows.shape[1] - 1, self.config.outputs))
        return self._step(windows[:, :-1], lib.qapla_cross_entropy_loss, task, learning_rate)

    def _step(self, inputs: ArrayLike, loss: Any, loss_context: Any, learning_rate: float) -> Step:
        batch, _held = self._batch(inputs)
        step = lib.qapla_model_train(self.pointer, batch, loss, loss_context, learning_rate)
        if step.status == lib.QAPLA_STEP_REFUSED:
            raise DeviceError("the batch does not fit the model, or the learning rate is not from 0 to 1")
        return Step(step.status == lib.QAPLA_STEP_DONE, step.loss, step.gradient_norm)

    def _batch(self, inputs: ArrayLike) -> tuple[Any, Any]:
        """A `qapla_batch *`, and the buffer that it points into, which the caller must hold on to."""
        array = np.ascontiguousarray(inputs, np.uint16 if self.config.symbols else np.float32)
        if array.ndim < 2 or array.shape[2:] != (() if self.config.symbols else (self.config.inputs,)):
            raise DeviceError(f"inputs of shape {array.shape} do not fit the model")
        member, c_type = ("tokens", "uint16_t[]") if self.config.symbols else ("values", "float[]")
        held = ffi.from_buffer(c_type, array)
        return ffi.new("qapla_batch *", {member: held, "sequences": array.shape[0], "length": array.shape[1]}), held

    def _weight_bytes(self) -> list[NDArray[np.uint8]]:
        span = self._view(lib.qapla_model_weights(self.pointer))
        return np.split(span, [len(span) - self.config.gram_rows * lib.QAPLA_GRAM_WIDTH])

    def _view(self, span: Any) -> NDArray[np.uint8]:
        start = ffi.cast("uint8_t *", span.bytes) - self._memory
        return np.frombuffer(ffi.buffer(self._memory), np.uint8, span.size, start)


def _floats(pointer: Any, shape: tuple[int, int]) -> Floats:
    return np.frombuffer(ffi.buffer(pointer, 4 * shape[0] * shape[1]), np.float32).reshape(shape)
