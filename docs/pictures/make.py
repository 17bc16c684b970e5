"""Draw the terminal and HTML reports of two examples: `python docs/pictures/make.py`.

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
IN_TERMINAL, IN_HTML = "specs/thriveguild.yaml", "specs/portfolio"
COLUMNS = 110
WINDOW = "1000,1400"
SETTINGS = {"COLUMNS": str(COLUMNS), "FORCE_COLOR": "1", "NO_COLOR": "", "PYTHONUTF8": "1"}


def check(folder: str, *arguments: str) -> str:
    command = [sys.executable, "-m", "safetyspec", "check", *arguments]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | SETTINGS, capture_output=True, encoding="utf-8"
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
    flags = [
        "--headless",
        "--disable-background-networking",
        "--disable-component-update",
        "--hide-scrollbars",
    ]
    flags.append(f"--user-data-dir={page.parent / 'profile'}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")  # without which Chromium does not start as root
    picture = [f"--window-size={WINDOW}", f"--screenshot={PICTURES / 'report.png'}"]
    subprocess.run([browser, *flags, *picture, page], check=True, capture_output=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(PICTURES.parents[1] / "specs", Path(folder, "specs"))  # so that no commit is shown
        draw_terminal(IN_TERMINAL, check(folder, IN_TERMINAL))
        check(folder, IN_HTML, "-o", "report.html")
        draw_page(Path(folder, "report.html"))


if __name__ == "__main__":
    main()
