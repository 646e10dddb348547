"""Writes a page that flashes a board from a browser, with ESP Web Tools: flash_page FOLDER IMAGE..."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

import jinja2

from qapla_device.flash_image import Image, read_image


def manifest(image: Image) -> dict[str, object]:
    return {
        "name": f"qapla for {image.board}",
        "version": image.version,
        # Without this, ESP Web Tools erases the whole chip, and so the node's keys, unasked.
        "new_install_prompt_erase": True,
        "new_install_improv_wait_time": 0,
        "builds": [{"chipFamily": "ESP32-S3", "parts": [{"path": f"{image.board}.bin", "offset": 0}]}],
    }


def write_page(folder: Path, paths: Sequence[Path]) -> None:
    images = [read_image(path) for path in paths]  # Refuses one that would reach into what a node has stored.
    folder.mkdir(parents=True, exist_ok=True)
    for image in images:
        (folder / f"{image.board}.bin").write_bytes(image.content)
        (folder / f"{image.board}.json").write_text(json.dumps(manifest(image)), encoding="utf-8")
    template = jinja2.Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"), autoescape=True)
    (folder / "index.html").write_text(template.render(images=images), encoding="utf-8")


if __name__ == "__main__":
    write_page(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]])
