"""The workbench: one current model, under tabs for the data, building, judging and the code."""

from funcform.widgets.workbench.bench import Workbench, explore

__all__ = ["Workbench", "explore"]
