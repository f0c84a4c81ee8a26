"""Locate the data and notebooks that ship with funcform."""

from pathlib import Path


def bundled_folder(name: str) -> Path:
    """The folder `data` or `notebooks`: inside the package once built, else in the checkout."""
    package = Path(__file__).resolve().parents[1]
    built = package / "bundled" / name
    return built if built.is_dir() else package.parents[1] / name
