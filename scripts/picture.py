#!/usr/bin/env python3
"""Films an incident in the real demo, as the animated docs/console.svg.

Usage: picture.py [BINARY]. It needs tmux, and `pip install rich`.
"""

import html
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rich.cells import cell_len
from rich.color import blend_rgb
from rich.console import Console
from rich.style import Style
from rich.terminal_theme import TerminalTheme
from rich.text import Text

ROOT = Path(__file__).resolve().parent.parent
COLUMNS, LINES = 100, 28
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 19, 12
PATIENCE_SECONDS = 60
THEME = TerminalTheme(
    background=(22, 24, 29),
    foreground=(216, 220, 226),
    normal=[
        (22, 24, 29),
        (240, 113, 120),
        (152, 195, 121),
        (229, 192, 123),
        (97, 175, 239),
        (198, 120, 221),
        (102, 199, 210),
        (216, 220, 226),
    ],
)


@dataclass(frozen=True)
class Scene:
    keys: list[str]
    """In the notation of `tmux send-keys`."""
    awaited: str
    """What the screen must show before it is filmed."""
    caption: str
    seconds: float
    settling_seconds: float = 1.5


SCENES = [
    Scene([], "dana", "An alert says that checkout.example.com is failing", 2.5, settling_seconds=5),
    Scene([":", "checkout.example.com"], "trace it", "Press : and type the hostname", 2),
    Scene(["Enter"], "take it back", "Enter traces it, and starts on the newest change", 4.5, 3),
    Scene(["C-b"], "main.js", "Ctrl-B plans the rollback, and shows the diff", 4),
    Scene(["Enter"], "[Plan]", "Each step says whether it can be undone", 2.5),
    Scene(["Enter", "waiting-room"], "✓ waiting-room", "Nothing changes until you type the name", 2.5),
    Scene(["Enter"], "PRESUBMIT", "It backs up, activates the old version, and waits", 2.5, 0.3),
    Scene([], "akamai-x-ew-debug", "It is done once reads show that 2.2.0 is live", 4),
]
STILL = 2
"""The scene for viewers that do not animate."""


class Terminal:
    """A private tmux server."""

    def __init__(self, socket: Path) -> None:
        self.socket = socket

    def tmux(self, *words: str) -> str:
        command = ["tmux", "-u", "-S", str(self.socket), "-f", os.devnull, *words]
        return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout

    def film(self, scene: Scene) -> str:
        for key in scene.keys:
            self.tmux("send-keys", key)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while scene.awaited not in (screen := self.tmux("capture-pane", "-p")):
            if time.monotonic() > deadline:
                sys.exit(f"{screen}\nThe demo never showed {scene.awaited!r}.")
            time.sleep(0.1)
        time.sleep(scene.settling_seconds)
        return self.tmux("capture-pane", "-p", "-e", "-N")


def record(binary: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        terminal = Terminal(Path(folder, "socket"))
        demo = ["env", "-u", "NO_COLOR", "UNMOOR_THEME=dark", str(binary), "demo"]
        terminal.tmux("new", "-d", "-x", str(COLUMNS), "-y", str(LINES), *demo)
        try:
            return [terminal.film(scene) for scene in SCENES]
        finally:
            terminal.tmux("kill-server")


def colours(style: Style) -> tuple[str, str]:
    """Of the text, and behind it."""
    ink = style.color.get_truecolor(THEME) if style.color else THEME.foreground_color
    paper = style.bgcolor.get_truecolor(THEME, foreground=False) if style.bgcolor else THEME.background_color
    if style.reverse:
        ink, paper = paper, ink
    if style.dim:
        ink = blend_rgb(ink, paper, 0.4)
    return ink.hex, paper.hex


def draw_line(line: Text) -> Iterator[str]:
    """Each piece is placed and stretched to its cells, since the viewer chooses the font."""
    column = 0
    for text, style, _ in line.render(Console()):
        ink, paper = colours(style or Style())
        if paper != THEME.background_color.hex:
            size = f'width="{cell_len(text) * CELL_WIDTH}" height="{CELL_HEIGHT}"'
            yield f'<rect x="{column * CELL_WIDTH}" y="-14" {size} fill="{paper}"/>'
        if words := text.strip():
            x = (column + len(text) - len(text.lstrip())) * CELL_WIDTH
            look = f'fill="{ink}"' + (' class="b"' if style and style.bold else "")
            place = f'x="{x}" textLength="{cell_len(words) * CELL_WIDTH}"'
            # Browsers collapse ordinary spaces.
            content = html.escape(words, quote=False).replace(" ", "\N{NO-BREAK SPACE}")
            yield f"<text {place} {look}>{content}</text>"
        column += cell_len(text)


def draw(screens: list[str]) -> str:
    """The frames lie side by side, and the animation jumps from one to the next."""
    width = COLUMNS * CELL_WIDTH + 2 * MARGIN
    screen_height = LINES * CELL_HEIGHT + 2 * MARGIN
    height = screen_height + 2 * CELL_HEIGHT
    total_seconds = sum(scene.seconds for scene in SCENES)
    line_ids: dict[str, str] = {}
    frames, jumps = [], []
    elapsed = 0.0
    for number, (scene, screen) in enumerate(zip(SCENES, screens, strict=True)):
        frames.append(f'<g transform="translate({number * width + MARGIN} {MARGIN + 14})">')
        for row, line in enumerate(Text.from_ansi(screen).split()):
            if drawing := "".join(draw_line(line)):
                line_id = line_ids.setdefault(drawing, f"l{len(line_ids)}")
                frames.append(f'<use href="#{line_id}" y="{row * CELL_HEIGHT}"/>')
        caption = html.escape(f"{number + 1}/{len(SCENES)} · {scene.caption}")
        frames.append(f'<text y="{screen_height - 1}" fill="#fff" class="b">{caption}</text></g>')
        jumps.append(f"{elapsed / total_seconds:.2%}{{transform:translateX({-number * width}px)}}")
        elapsed += scene.seconds
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}">',
        "<style>",
        'text{font:15px ui-monospace,Menlo,Consolas,"DejaVu Sans Mono",monospace}.b{font-weight:bold}',
        f"#film{{animation:play {total_seconds}s step-end infinite}}",
        f"@keyframes play{{{''.join(jumps)}}}",
        "@media(prefers-reduced-motion:reduce){#film{animation:none}}",
        "</style><defs>",
        *(f'<g id="{line_id}">{drawing}</g>' for drawing, line_id in line_ids.items()),
        "</defs>",
        f'<rect width="{width}" height="{height}" fill="{THEME.background_color.hex}"/>',
        f'<rect y="{screen_height}" width="{width}" height="{2 * CELL_HEIGHT}" fill="#2c4468"/>',
        f'<svg width="{width}" height="{height}"><g id="film" transform="translate({-STILL * width})">',
        "".join(frames),
        "</g></svg></svg>\n",
    ]
    return "\n".join(lines)


def main() -> None:
    binary = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "target/debug/unmoor"
    if not binary.is_file():
        sys.exit(f"There is no {binary}; run `cargo build` first.")
    (ROOT / "docs/console.svg").write_text(draw(record(binary.resolve())), encoding="utf-8")


if __name__ == "__main__":
    main()
