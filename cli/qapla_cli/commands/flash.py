import sys
from pathlib import Path

import click

from qapla_device.core import LIBRARY_PATH
from qapla_device.flash import flash_board
from qapla_device.flash_image import read_image
from qapla_device.ports import find_board_port

# A release's wheel carries its images. Those that you have built come first.
IMAGE_FOLDERS = (Path("dist"), Path(LIBRARY_PATH).with_name("images"))


def _ask(boards: list[str]) -> str:
    return str(click.prompt("These boards have the same chip. Which is yours?", type=click.Choice(boards), err=True))


@click.command()
@click.argument("paths", metavar="[IMAGE]...", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--port", metavar="PORT", help="The board's serial port. Default: the one board on USB.")
@click.option("--board", metavar="NAME", help="Such as devkitc-1. Without it you are asked, if the chip does not tell.")
@click.option("--erase", is_flag=True, help="Also erase the node's settings, keys and all that it has learned.")
@click.option("--check-psram/--no-check-psram", default=True, help="Compare the chip's PSRAM with the image's needs.")
def command(paths: tuple[Path, ...], port: str | None, board: str | None, erase: bool, check_psram: bool) -> None:
    """Write the firmware to a board, keeping the node's keys and model.

    Of the IMAGE files, the one that suits the chip is written. Default: those in dist/, or else those
    that came with qapla.

    \b
        qapla flash
        qapla flash --board devkitc-1
        qapla flash qapla-t3-s3.bin --port /dev/ttyACM0
    """
    for folder in IMAGE_FOLDERS:
        paths = paths or tuple(sorted(folder.glob("qapla-*.bin")))
    images = [read_image(path) for path in paths]
    if not images:
        raise click.ClickException("There is no image here. Install a release, run `make firmware`, or name a file.")
    if board:
        known = ", ".join(image.board for image in images)
        if not (images := [image for image in images if image.board == board]):
            raise click.ClickException(f"There is no image for {board}, only for {known}.")
    port = port or find_board_port()
    image = flash_board(port, images, erase=erase, check_psram=check_psram, ask=_ask if sys.stdin.isatty() else None)
    outcome = "The node is blank: run `qapla provision`." if erase else "Any settings, keys and model were kept."
    click.echo(f"Wrote firmware {image.version} for {image.board} to {port}. {outcome}")
