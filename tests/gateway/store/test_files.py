import os

import pytest

from qapla_gateway.store.files import OpenFiles


@pytest.mark.parametrize(
    ("damage", "is_overwritten"),
    [
        (lambda content: content[: len(content) // 2], False),  # A checkpoint writes the new size before the new pages.
        (lambda content: b"not a database" * 1000, True),
        (lambda content: b"", True),
    ],
)
def test_a_checkpoint_that_is_half_done_is_not_taken_for_another_file(farm, damage, is_overwritten):
    files, content = OpenFiles(farm.gateway.db), farm.path.read_bytes()
    farm.path.write_bytes(damage(content))
    os.utime(farm.path, ns=(1, 1))
    assert files.overwritten() is is_overwritten
    farm.path.write_bytes(content)
    assert not files.overwritten()
