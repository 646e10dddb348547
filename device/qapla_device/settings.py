"""A node's settings. The C core knows their names, limits and defaults; docs/settings.md lists them."""

from collections.abc import Iterator, Mapping
from itertools import count, takewhile
from typing import Any

from qapla_device.core import ffi, lib
from qapla_device.errors import DeviceError

__all__ = ["Settings"]

NAMES = tuple(ffi.string(name).decode() for name in takewhile(bool, map(lib.qapla_settings_name, count())))


class Settings(Mapping[str, str]):
    """Some settings, each checked alone. Those left out, or None, stay as the node has them."""

    def __init__(self, **values: str | float | None) -> None:
        self._values = {name: str(value) for name, value in values.items() if value is not None}
        self.applied_to()

    def __getitem__(self, name: str) -> str:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"Settings({ ({name: value for name, value in self.items() if name != 'key'}) })"

    def applied_to(self, base: Any = None) -> Any:
        """A qapla_settings: a copy of `base`, or the defaults, with these on top."""
        settings = ffi.new("qapla_settings *")
        if base is None:
            lib.qapla_settings_init(settings)
        else:
            settings[0] = base[0]
        for name, value in self.items():
            if name not in NAMES:
                raise DeviceError(f"there is no setting called {name!r}; the settings are {', '.join(NAMES)}")
            chars, problem = _string()
            # The core's strings end at a NUL. It refuses a line end just as it should refuse that.
            text = value.replace("\0", "\n").encode(errors="replace")
            if not lib.qapla_settings_set(settings, name.encode(), text, problem):
                raise DeviceError(ffi.string(chars).decode() + ("" if name == "key" else f", not {value[:80]!r}"))
        return settings

    def check(self) -> None:
        """Raises unless these alone make a lawful, working node."""
        if problem := lib.qapla_settings_problem(self.applied_to()):
            raise DeviceError(ffi.string(problem).decode())

    def resolved(self) -> dict[str, str]:
        """Every setting but the key, with defaults and "auto" filled in."""
        return shown(ffi.new("qapla_settings *", lib.qapla_settings_resolved(self.applied_to())))


def names_by_radio(role: str | None) -> list[str]:
    """The settings that can be sent to a node of this role, or of any."""
    code = Settings(role=role).applied_to().role
    return [name for index, name in enumerate(NAMES) if lib.qapla_changes_allow(index, code)]


def pack_for_radio(changes: Mapping[str, str], known: Mapping[str, str]) -> tuple[list[int], bool]:
    """The pieces that carry the changes to a node with the `known` settings, and whether it may lose its learning."""
    before = Settings(link="usb", key="01" * 16, **known).applied_to()  # The link is beyond any change.
    allowed = names_by_radio(known.get("role"))
    for name in changes:
        if name not in allowed:
            node = f"a {known['role']} node" if "role" in known else "a node"
            raise DeviceError(f"{node} takes no {name[:80]!r} by radio; it takes {', '.join(allowed)}")
    after = Settings(**changes).applied_to(before)
    if problem := lib.qapla_settings_problem(after):
        raise DeviceError(ffi.string(problem).decode())
    indices, packed = [NAMES.index(name) for name in changes], ffi.new("qapla_changes *")
    if not lib.qapla_changes_pack(packed, after, indices, len(indices)):
        raise DeviceError("these settings are too long for one command; send them in two")
    return list(packed.pieces)[: packed.count], any(map(lib.qapla_changes_may_rescale, indices))


def _string() -> tuple[Any, Any]:
    chars = ffi.new("char[160]")
    return chars, ffi.new("qapla_string *", lib.qapla_string_in(chars, len(chars)))


def shown(settings: Any) -> dict[str, str]:
    """A qapla_settings as the console shows it, less the key."""
    values = {}
    for index, name in enumerate(NAMES):
        chars, line = _string()
        lib.qapla_settings_show(settings, index, False, line)
        values[name] = ffi.string(chars).decode(errors="replace").partition("=")[2]
    del values["key"]
    return values
