"""Every kind of finding. A new kind is one function, from `Evidence` to findings, listed here."""

from funcform.model.findings.clusters import find_clusters
from funcform.model.findings.collinear import find_collinear_terms
from funcform.model.findings.evidence import Finder
from funcform.model.findings.family import find_dispersion, find_other_response
from funcform.model.findings.influence import find_influential_rows
from funcform.model.findings.separation import find_no_convergence, find_separation
from funcform.model.findings.serial import find_serial_correlation
from funcform.model.findings.variance import find_unequal_variance

FINDERS: dict[str, Finder] = {
    "influence": find_influential_rows,
    "clusters": find_clusters,
    "serial": find_serial_correlation,
    "variance": find_unequal_variance,
    "collinear": find_collinear_terms,
    "response": find_other_response,
    "dispersion": find_dispersion,
    "separation": find_separation,
    "convergence": find_no_convergence,
}
