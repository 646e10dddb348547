"""Reads the description of each field from a record's annotations, and decodes records by it.

A field is `name: Annotated[type, form, "meaning", Column(...), Entity(...)]`. Only the form is required.
"""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, get_args

from qapla_gateway.wire import FrameError
from qapla_gateway.wire.forms import Form

EXTENDED_TAG = 15  # The section's real tag is the first byte of its body.
LARGEST_TAG = 32  # The node keeps one bit for each tag.
MAX_BODY_BYTES = 15
Note = TypeVar("Note")


@dataclass(frozen=True)
class Column:
    """How a field is stored. Without this note, it has a column of its own name and is in both views."""

    names: tuple[str, ...] = ()  # Several spread an array over them.
    views: tuple[str, ...] = ("fleet", "readings")
    stored: bool = True
    as_time: bool = False  # Seconds ago become Unix seconds.


NOT_STORED, NO_VIEW = Column(stored=False), Column(views=())
FLEET_ONLY, READINGS_ONLY = Column(views=("fleet",)), Column(views=("readings",))


@dataclass(frozen=True)
class Entity:
    """How Home Assistant shows a field."""

    name: str
    unit: str | None = None
    device_class: str | None = None
    state_class: str = "measurement"
    diagnostic: bool = False


@dataclass(frozen=True)
class Section:
    """Marks a field of Report that holds a section."""

    tag: int
    kind: str | None = None  # The kind of node that sends it, or None for all.
    urgent: bool = False  # It gets its room before the others.
    repeats: str | None = None  # For a list of records, the array that holds them in C.


@dataclass(frozen=True)
class Summary:
    """Marks a field of Report that holds the last three of the nine bytes, for one kind of node."""

    kind: str


@dataclass(frozen=True)
class Field:
    name: str
    form: Form
    meaning: str
    column: Column
    entity: Entity | None
    optional: bool  # Its default is None, because older nodes end their section before it.


def _note(described: dataclasses.Field[Any], of_type: type[Note]) -> Note | None:
    return next((note for note in getattr(described.type, "__metadata__", ()) if isinstance(note, of_type)), None)


class Layout:
    """A record's fields, packed most significant bit first, in the order of the class unless `order` is given."""

    def __init__(self, record: type[Any], order: Sequence[str] = ()) -> None:
        self.record = record
        declared = {
            each.name: Field(
                each.name,
                form,
                _note(each, str) or "",
                _note(each, Column) or Column(),
                _note(each, Entity),
                optional=each.default is None,
            )
            for each in dataclasses.fields(record)
            if (form := _note(each, Form))
        }
        self.fields = [declared[name] for name in order or declared]
        self.bits = remaining_bits = sum(field.form.bits for field in self.fields)
        self.size_bytes = (self.bits + 7) // 8
        self.required_bits = sum(field.form.bits for field in self.fields if not field.optional)
        self._shifts = {}
        for field in self.fields:
            remaining_bits -= field.form.bits
            self._shifts[field.name] = remaining_bits
        self._readers = [
            (field.form.decoder(), self._shifts[name], (1 << field.form.bits) - 1) for name, field in declared.items()
        ]

    def unpack(self, number: int) -> Any:
        return self.record(*[decode(number >> shift & mask) for decode, shift, mask in self._readers])

    def decode(self, body: bytes) -> Any:
        """Skips what a newer node appends, and leaves what an older node lacks at None."""
        missing_bits = self.bits - 8 * len(body)
        if missing_bits <= 0:
            return self.unpack(int.from_bytes(body) >> -missing_bits)
        if 8 * len(body) < self.required_bits:
            raise FrameError(f"the {self.record.__name__} section is too short for its fields")
        record = self.unpack(int.from_bytes(body) << missing_bits)
        return dataclasses.replace(
            record, **{name: None for name, shift in self._shifts.items() if shift < missing_bits}
        )

    def decode_list(self, body: bytes) -> tuple[Any, ...]:
        """Skips bytes past the last whole record."""
        size = self.size_bytes
        count = len(body) // size or bool(body)
        return tuple([self.decode(body[start : start + size]) for start in range(0, count * size, size)])


@dataclass(frozen=True)
class Part:
    """A summary or a section, under its name in Report."""

    name: str
    layout: Layout
    kind: str | None
    section: Section | None
    column: Column  # For a list of records, which is stored whole.


def _record_in(annotation: Any) -> Any:
    """The X of `Annotated[X | None, ...]` or of `Annotated[tuple[X, ...] | None, ...]`."""
    return annotation if dataclasses.is_dataclass(annotation) else _record_in(get_args(annotation)[0])


def parts_of(report: type[Any]) -> list[Part]:
    """Raises ValueError for a section that the wire cannot carry."""
    parts, taken_tags = [], {EXTENDED_TAG}
    for each in dataclasses.fields(report):
        section = _note(each, Section)
        if marker := section or _note(each, Summary):
            layout = Layout(_record_in(each.type))
            parts.append(Part(each.name, layout, marker.kind, section, _note(each, Column) or Column()))
        if section:
            if section.tag in taken_tags or not 1 <= section.tag <= LARGEST_TAG:
                raise ValueError(f"the {each.name} section needs a free tag from 1 to {LARGEST_TAG}")
            if layout.size_bytes > body_room_bytes(section):
                raise ValueError(f"the {each.name} section is longer than {body_room_bytes(section)} bytes")
            taken_tags.add(section.tag)
    return parts


def body_room_bytes(section: Section) -> int:
    return MAX_BODY_BYTES - (section.tag > EXTENDED_TAG)
