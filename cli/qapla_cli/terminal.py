"""Ends a command whose terminal has gone. No SIGHUP comes under `su -c`, `setsid` or some containers."""

import os
import select
import signal
import threading
from typing import TextIO


def end_with_terminal(stream: TextIO) -> None:
    """By a signal, since Textual can neither read nor draw by then, and would wait for ever to tidy the screen."""

    def wait_for_hang_up() -> None:
        terminal = select.poll()
        terminal.register(stream, select.POLLHUP)
        terminal.poll()
        os.kill(os.getpid(), signal.SIGTERM)

    if stream.isatty() and hasattr(select, "poll"):
        threading.Thread(target=wait_for_hang_up, daemon=True).start()
