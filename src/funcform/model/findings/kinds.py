"""Every kind of finding. A new kind is one function, from `Evidence` to findings, listed here."""

from funcform.model.findings.evidence import Finder
from funcform.model.findings.family import find_dispersion, find_other_response
from funcform.model.findings.separation import find_no_convergence, find_separation
from funcform.model.findings.variance import find_unequal_variance

FINDERS: dict[str, Finder] = {
    "variance": find_unequal_variance,
    "response": find_other_response,
    "dispersion": find_dispersion,
    "separation": find_separation,
    "convergence": find_no_convergence,
}
