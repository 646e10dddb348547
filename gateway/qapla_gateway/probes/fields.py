"""What a network server has decoded, as plain values under names that a person can type."""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import islice

from qapla_gateway.text import storable

Value = str | float | bool
Fields = Mapping[str, Value]

MOST_FIELDS, MOST_CHARACTERS, MOST_LEVELS = 128, 100, 6
NUMBER_WITH_UNIT = re.compile(r"\s*([-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?)\s*(?:[^\d\s.,:-].*)?", re.IGNORECASE)


def flattened(decoded: object) -> dict[str, Value]:
    """{"soil": [{"vwc": 0.2}]} becomes {"soil.0.vwc": 0.2}."""
    return dict(islice(_leaves(decoded, ()), MOST_FIELDS)) if isinstance(decoded, dict) else {}


def number(value: Value | None) -> float | None:
    """Decoders give 19.75, "19.75" or "19.75 %"."""
    if isinstance(value, str) and (match := NUMBER_WITH_UNIT.fullmatch(value)):
        value = float(match[1])
    return value if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e30 else None


def _leaves(tree: object, path: tuple[str, ...]) -> Iterator[tuple[str, Value]]:
    if len(path) > MOST_LEVELS or tree is None:
        return
    if isinstance(tree, dict):
        if "measurementId" in tree:  # Seeed numbers its measurements, and lists them in any order.
            yield from _leaves(tree.get("measurementValue"), (*path[:-1], str(tree["measurementId"])))
        elif "value" in tree and path:  # Decentlab wraps each one with its title and unit.
            yield from _leaves(tree["value"], (*path, "value"))
        else:
            for key, branch in tree.items():
                yield from _leaves(branch, (*path, key))
    elif isinstance(tree, list):
        for index, branch in enumerate(tree):
            yield from _leaves(branch, (*path, str(index)))
    elif isinstance(tree, int | float) and abs(tree) < math.inf:
        yield _short(".".join(path)), tree
    else:
        yield _short(".".join(path)), _short(str(tree))


def _short(text: str) -> str:
    return storable(text[:MOST_CHARACTERS])
