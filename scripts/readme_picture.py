"""Make docs/report.png: the top of the demo's HTML report.

    python scripts/readme_picture.py

It needs the test-all extra, and Chromium on the PATH.
"""

import io
import shutil
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import fourfold as ff
from fourfold.base.atomic import written_atomically
from fourfold.files.demo import fraud_scores

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "report.png"
WIDTH = 1120


def screenshot(html: str) -> bytes:
    """Down to the end of the first row of plots."""
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 2000})
        page.set_content(html)
        box = page.locator("figure").first.bounding_box()
        height = box["y"] + box["height"] + 20
        return page.screenshot(clip={"x": 0, "y": 0, "width": WIDTH, "height": height})


if __name__ == "__main__":
    report = ff.evaluate("is_fraud", scores="fraud_probability", data=fraud_scores())
    picture = Image.open(io.BytesIO(screenshot(report.to_html()))).convert("RGB")
    with written_atomically(PICTURE) as file:
        picture.quantize(256).save(file, "png", optimize=True)
    print(f"{PICTURE.name}: {PICTURE.stat().st_size:,} bytes")
