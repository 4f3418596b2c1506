#!/usr/bin/env python3
"""Draws docs/console.svg from the real demo. It needs tmux, and `pip install rich`."""

import io
import re
import subprocess
import sys
import time
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

ROOT = Path(__file__).resolve().parent.parent
COLUMNS, LINES = 160, 45


def tmux(*words: str) -> str:
    command = ["tmux", "-u", "-L", "unmoor-picture", "-f", "/dev/null", *words]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def settled_screen() -> str:
    """The screen once it has findings and has stopped changing."""
    previous = ""
    for _ in range(20):
        time.sleep(3)
        screen = tmux("capture-pane", "-p", "-e")
        if screen == previous and "orphaned-activation" in screen:
            return screen
        previous = screen
    sys.exit("The demo never settled; run `cargo build` first.")


def main() -> None:
    binary = ROOT / "target/debug/unmoor"
    tmux("new", "-d", "-x", str(COLUMNS), "-y", str(LINES), str(binary), "demo")
    try:
        screen = settled_screen()
    finally:
        tmux("kill-server")
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    console.print(Text.from_ansi(screen.rstrip("\n")), no_wrap=True)
    svg = console.export_svg(title="unmoor demo", theme=MONOKAI, unique_id="unmoor")
    # The picture must not fetch fonts from anywhere.
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    (ROOT / "docs/console.svg").write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    main()
