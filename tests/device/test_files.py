import os

from qapla_device.files import write_private


def test_a_small_file_is_whole_on_the_disk_before_it_replaces_the_old_one(tmp_path, monkeypatch):
    path, synced = tmp_path / "keys.csv", []
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((os.fstat(file).st_size, path.read_bytes())))
    write_private(path, b"new keys")
    assert (synced, path.read_bytes()) == ([(8, b"old")], b"new keys")
