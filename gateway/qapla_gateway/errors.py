class GatewayError(Exception):
    """A database, setting or request that cannot be used. The message is written for the user."""


__all__ = ["DoubtError", "GatewayError"]


class StorageError(GatewayError):
    """The database is busy, full or damaged. Nothing of the transaction was kept, so it can be tried again."""


class DoubtError(GatewayError):
    """A request that looks like a mistake. Nothing was done, and it is carried out if repeated as `confirmed`."""
