"""The bytes on the air, as docs/wire.md lays them out."""

from qapla_gateway.errors import GatewayError

VERSION = 1
LORAWAN_PORT = 113


class FrameError(GatewayError):
    """Bytes that are not a valid frame, or a value that no frame can carry."""
