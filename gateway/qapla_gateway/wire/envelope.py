"""The gateway's end of plain LoRa: opens a node's envelope and seals the reply."""

import struct
from dataclasses import dataclass

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESCCM

from qapla_gateway.wire import VERSION, FrameError

KEY_BYTES, TAG_BYTES, SALT_BYTES = 16, 4, 4
HEADER = struct.Struct(">BII")
WANTS_REPLY, IS_REPLY = 1, 2


@dataclass(frozen=True, slots=True)
class Envelope:
    """Nothing here is proven until `open` succeeds."""

    node_id: int
    counter: int
    wants_reply: bool
    frame: bytes

    def open(self, key: bytes) -> bytes:
        header, sealed = self.frame[: HEADER.size], self.frame[HEADER.size :]
        try:
            return AESCCM(key, TAG_BYTES).decrypt(header + bytes(SALT_BYTES), sealed, None)
        except InvalidTag:
            raise FrameError("the frame is forged, or sealed under another key") from None

    def seal_reply(self, key: bytes, salt: bytes, command: bytes = b"") -> bytes:
        """Acknowledges this uplink. Fresh random salt keeps the nonce new even if one uplink is answered twice."""
        first_byte = VERSION << 5 | IS_REPLY
        nonce = HEADER.pack(first_byte, self.node_id, self.counter) + salt
        return (
            struct.pack(">BI", first_byte, self.node_id) + salt + AESCCM(key, TAG_BYTES).encrypt(nonce, command, None)
        )


def parse_envelope(frame: bytes) -> Envelope:
    if len(frame) < HEADER.size + TAG_BYTES:
        raise FrameError(f"{len(frame)} bytes are too few for a plain LoRa frame")
    first_byte, node_id, counter = HEADER.unpack_from(frame)
    if first_byte & ~WANTS_REPLY != VERSION << 5:
        raise FrameError("not a qapla uplink of a known version")
    return Envelope(node_id, counter, bool(first_byte & WANTS_REPLY), frame)
