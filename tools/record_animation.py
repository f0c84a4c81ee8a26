"""Record the README's animation from real JupyterLab: python -m tools.record_animation"""

import io
from pathlib import Path

from PIL import Image

from tests.browser.lab import jupyterlab, run_in_cell, slider

TARGET = Path(__file__).resolve().parents[1] / "docs" / "sliders.gif"
SETUP = """import funcform as ff
from statsmodels.datasets import nile
river, df = nile.load_pandas().data, ff.datasets.diamonds(clean=True)"""
HEIGHT = 600
SCRIPT = {
    'ff.ScatterExplorer(river, "year", "volume")': [("Shape", "ArrowRight")] * 4,
    'ff.ScatterExplorer(df, "carat", "price")': [("x power", "ArrowLeft")] * 3
    + [("y power", "ArrowLeft")] * 3,
    'ff.LevelExplorer(df, "carat", "price")': [("Predictor", "ArrowRight")] * 2,
}


def frame(page) -> Image.Image:
    page.wait_for_timeout(700)
    box = page.locator(".ff-explorer").bounding_box()
    return Image.open(io.BytesIO(page.screenshot(clip=box | {"height": HEIGHT}))).convert("RGB")


def main() -> None:
    frames, milliseconds = [], []
    with jupyterlab() as lab:
        page = lab.run(SETUP, "")
        for source, moves in SCRIPT.items():
            run_in_cell(page, 1, source)
            page.wait_for_timeout(1500)
            frames.append(frame(page))
            for label, key in moves:
                slider(page, label).press(key)
                frames.append(frame(page))
            milliseconds += [1500, *[2400 // len(moves)] * (len(moves) - 1), 2000]
    frames[0].save(TARGET, save_all=True, append_images=frames[1:], duration=milliseconds, loop=0)


if __name__ == "__main__":
    main()
