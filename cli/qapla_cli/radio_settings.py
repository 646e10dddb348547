"""Lends the node's own rules to the gateway's actions and the monitor, which may not import them.

The core is loaded at the first use, since most commands never need it.
"""

from collections.abc import Mapping, Sequence

from qapla_device.errors import DeviceError
from qapla_gateway.errors import GatewayError
from qapla_gateway.logic.settings import parse
from qapla_gateway.wire.report import Kind


def pack_settings(changes: Mapping[str, str], known: Mapping[str, str]) -> tuple[list[int], bool]:
    from qapla_device.settings import pack_for_radio

    try:
        return pack_for_radio(changes, known)
    except DeviceError as error:
        raise GatewayError(str(error)) from None


def kind_that_takes(typed: Sequence[str]) -> Kind | None:
    """None if they suit both kinds, or neither."""
    from qapla_device.settings import names_by_radio

    kinds = [kind for kind in (Kind.VIBRATION, Kind.SOIL) if parse(typed).keys() <= set(names_by_radio(kind))]
    return kinds[0] if len(kinds) == 1 else None
