"""Draw the terminal and HTML reports of an example spec: `python docs/pictures/make.py [SPEC]`.

The picture of the HTML report needs Chromium on the PATH.
"""

import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from rich.console import Console
from rich.text import Text

PICTURES = Path(__file__).resolve().parent
EXAMPLE = "specs/thriveguild.yaml"
COLUMNS = 110
WINDOW = "1000,1680"


def check(spec: str, page: Path) -> str:
    command = [sys.executable, "-m", "safetyspec", "check", spec, "-o", str(page)]
    settings = os.environ | {"COLUMNS": str(COLUMNS), "FORCE_COLOR": "1", "NO_COLOR": "", "PYTHONUTF8": "1"}
    done = subprocess.run(
        command, cwd=PICTURES.parents[1], env=settings, capture_output=True, encoding="utf-8"
    )
    if done.returncode not in (0, 1, 3):
        sys.exit(done.stdout + done.stderr)
    return done.stdout


def draw_terminal(spec: str, report: str) -> None:
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    console.print(Text.from_ansi(report.rstrip()))
    drawing = console.export_svg(title=f"safetyspec check {spec}", unique_id="report")
    fetching_no_fonts = re.sub(r"@font-face \{.*?\}\s*", "", drawing, flags=re.DOTALL)
    (PICTURES / "terminal.svg").write_text(fetching_no_fonts, encoding="utf-8")


def draw_page(page: Path) -> None:
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not browser:
        sys.exit("the picture of the HTML report needs Chromium on the PATH")
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--hide-scrollbars"]
    picture = [f"--window-size={WINDOW}", f"--screenshot={PICTURES / 'report.png'}"]
    subprocess.run([browser, *flags, *picture, page], check=True, capture_output=True)


def main(spec: str = EXAMPLE) -> None:
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        draw_terminal(spec, check(spec, page))
        draw_page(page)


if __name__ == "__main__":
    main(*sys.argv[1:])
