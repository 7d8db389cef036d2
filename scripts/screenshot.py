"""Take the README's picture: a report of predictions, with one protein opened.

Needs the `oracles` extra, and `chromium` on the PATH. The page looks best with the font Inter.
"""

import argparse
import io
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

MAX_BYTES = 300_000
_PICTURE = Path(__file__).resolve().parents[1] / "docs" / "report.png"
_WIDTH, _HEIGHT, _SCALE = 1360, 1000, 1.5


def capture(report: Path, chromium: str, protein: str | None) -> Image.Image:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(
            viewport={"width": _WIDTH, "height": _HEIGHT}, device_scale_factor=_SCALE
        )
        page.goto(report.resolve().as_uri())
        rows = page.locator("#rows .row")
        rows.first.wait_for()
        if protein is None:
            parts = rows.evaluate_all(
                "rows => rows.map(r => r.querySelectorAll('.chain i').length)"
            )
            rows.nth(parts.index(max(parts[:12]))).click()
        else:
            row = rows.filter(has=page.get_by_text(protein, exact=True))
            if not row.count():
                page.fill("#search", protein)
            if not row.count():
                sys.exit(f"{report}: no protein has the id {protein}")
            row.first.click()
        page.locator("#panel[open]").wait_for()
        page.mouse.move(0, 0)
        return Image.open(io.BytesIO(page.screenshot(full_page=True))).convert("RGB")


def compressed(picture: Image.Image) -> bytes:
    """A PNG with a palette, shrunk until it is small enough."""
    while True:
        stream = io.BytesIO()
        picture.quantize(256, Image.Quantize.MEDIANCUT).save(stream, "PNG", optimize=True)
        if stream.tell() < MAX_BYTES:
            return stream.getvalue()
        picture = picture.resize((picture.width * 4 // 5, picture.height * 4 // 5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, help="what `profund predict --html` wrote")
    parser.add_argument("--protein", help="the id to open (default: the richest near the top)")
    parser.add_argument("-o", "--output", type=Path, default=_PICTURE)
    arguments = parser.parse_args()
    chromium = shutil.which("chromium") or sys.exit("chromium is not on the PATH")
    arguments.output.write_bytes(compressed(capture(arguments.report, chromium, arguments.protein)))


if __name__ == "__main__":
    main()
