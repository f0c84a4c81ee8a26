"""Every kind of finding. A new kind is one function, from `Evidence` to findings, listed here."""

from funcform.model.findings.evidence import Finder
from funcform.model.findings.variance import find_unequal_variance

FINDERS: dict[str, Finder] = {
    "variance": find_unequal_variance,
}
