"""The pages' password, kept as a salted hash in a private file beside the database."""

import tempfile
from pathlib import Path

from werkzeug.security import generate_password_hash

from qapla_gateway.errors import GatewayError

FEWEST_CHARACTERS, MOST_CHARACTERS = 8, 200


class PasswordFile:
    """Read for each request, so a change counts at once."""

    def __init__(self, database: Path) -> None:
        self.path = Path(f"{database.resolve()}.password")

    def hash(self) -> str | None:
        """None if no password is set. A file that cannot be read never opens the pages."""
        try:
            stored = self.path.read_text(encoding="ascii", errors="replace").strip()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise GatewayError(
                f"cannot read {self.path.name} ({error.strerror}); run as the user who set it"
            ) from error
        if not stored.startswith("scrypt:") or stored.count("$") != 2:
            raise GatewayError(f"{self.path.name} is damaged; run `qapla web --set-password`")
        return stored

    def set(self, password: str) -> None:
        if not FEWEST_CHARACTERS <= len(password) <= MOST_CHARACTERS:
            raise GatewayError(f"a password has {FEWEST_CHARACTERS} to {MOST_CHARACTERS} characters")
        with tempfile.NamedTemporaryFile("w", dir=self.path.parent, delete=False) as new:  # It is its owner's alone.
            new.write(generate_password_hash(password, "scrypt"))
        Path(new.name).replace(self.path)

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
