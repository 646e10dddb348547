"""Writes the firmware to a board through esptool."""

from collections.abc import Callable, Sequence
from typing import Any

import esptool
from esptool.cmds import detect_flash_size
from esptool.util import flash_size_bytes

from qapla_device.errors import DeviceError
from qapla_device.flash_image import APPLICATION_START, Image, board_named_in
from qapla_device.ports import open_port

MEGABYTE = 1024 * 1024
PSRAM_MB_BY_EFUSE = {0: 0, 1: 8, 2: 2, 3: 16, 4: 4}
CONNECT_ATTEMPTS = 3
REFERENCE_BOARD = "xiao-esp32s3"
BOOTLOADER_HINT = "Unplug the board and its battery, hold BOOT while you plug it in, and try again."

Ask = Callable[[list[str]], str]


def flash_board(
    port: str, images: Sequence[Image], *, erase: bool = False, check_psram: bool = True, ask: Ask | None = None
) -> Image:
    """Writes the one image that suits the board, restarts the board, and returns that image.

    `ask` chooses among the boards that a chip without our firmware may be on. Without it, that is the XIAO.
    """
    # Opened here, since esptool leaves a port of its own open after some failures.
    with open_port(port) as connection:
        try:
            chip = esptool.detect_chip(connection, connect_attempts=CONNECT_ATTEMPTS)
        except (esptool.FatalError, OSError, StopIteration) as error:
            raise DeviceError(f"No board answers on {port}. {BOOTLOADER_HINT}") from error
        try:
            return _flash_chip(chip, images, erase, check_psram, ask)
        except (esptool.FatalError, OSError, StopIteration) as error:
            reason = str(error).partition("\n")[0].rstrip(".")
            raise DeviceError(f"Flashing the board on {port} failed: {reason}. {BOOTLOADER_HINT}") from error


def _flash_chip(chip: Any, images: Sequence[Image], erase: bool, check_psram: bool, ask: Ask | None) -> Image:
    if chip.CHIP_NAME != "ESP32-S3":
        raise DeviceError(f"This board has an {chip.CHIP_NAME}, and qapla needs an ESP32-S3. Nothing was written.")
    suited = _suited_to_psram(chip, images) if check_psram else images
    if not chip.IS_STUB:
        chip = esptool.run_stub(chip)
    esptool.attach_flash(chip)
    image = _only_image(_for_the_same_board(chip, suited, ask) if check_psram and len(suited) > 1 else suited)
    _check_flash_size(chip, image)
    if erase:
        esptool.erase_region(chip, image.node_partition.address, image.node_partition.size_bytes)
    esptool.write_flash(chip, [(0, image.content)])
    # A reset over USB would leave a board that was started with BOOT held in its bootloader.
    esptool.reset_chip(chip, "watchdog-reset")
    return image


def _suited_to_psram(chip: Any, images: Sequence[Image]) -> list[Image]:
    """An image is built for one kind of PSRAM, and does not start with another."""
    psram_mb = PSRAM_MB_BY_EFUSE.get(chip.get_psram_cap(), 0)
    suited = [image for image in images if image.psram_bytes == psram_mb * MEGABYTE]
    if not suited:
        found = f"{psram_mb} MB of" if psram_mb else "no"
        needs = ", ".join(f"{image.board} needs {image.psram_bytes // MEGABYTE} MB" for image in images)
        raise DeviceError(
            f"The chip reports {found} PSRAM, but {needs}. Nothing was written. "
            "If the board has its PSRAM outside the chip, name its image and add --no-check-psram."
        )
    return suited


def _for_the_same_board(chip: Any, images: Sequence[Image], ask: Ask | None) -> Sequence[Image]:
    """Boards with the same chip differ only in their wiring, so the firmware that is there has to tell them apart."""
    start = esptool.read_flash(chip, images[0].application_address, APPLICATION_START.size, no_progress=True)
    board = board_named_in(start) or (ask([image.board for image in images]) if ask else REFERENCE_BOARD)
    return [image for image in images if image.board == board] or images


def _only_image(images: Sequence[Image]) -> Image:
    if len(images) != 1:
        raise DeviceError(f"Name the image for this board: {' or '.join(str(image.path) for image in images)}.")
    return images[0]


def _check_flash_size(chip: Any, image: Image) -> None:
    size = detect_flash_size(chip)
    needed_bytes = image.node_partition.address + image.node_partition.size_bytes
    if size is None or flash_size_bytes(size) < needed_bytes:
        raise DeviceError(
            f"The board's flash is {size or 'not answering'}, and qapla needs {needed_bytes // MEGABYTE}MB. "
            "Nothing was written."
        )
