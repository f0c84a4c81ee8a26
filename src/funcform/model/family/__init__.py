"""The families, and their names."""

from funcform.errors import require_choice
from funcform.model.family.base import Family
from funcform.model.family.binomial import Binomial
from funcform.model.family.counts import NegativeBinomial, Poisson, QuasiPoisson

__all__ = [
    "BINOMIAL",
    "FAMILIES",
    "GAUSSIAN",
    "NEGBIN",
    "POISSON",
    "Family",
    "NegativeBinomial",
    "as_family",
]

GAUSSIAN, BINOMIAL, POISSON, NEGBIN = Family(), Binomial(), Poisson(), NegativeBinomial()
FAMILIES = {each.name: each for each in (GAUSSIAN, BINOMIAL, POISSON, QuasiPoisson(), NEGBIN)}
_OTHER_NAMES = {"negativebinomial": "negbin", "nb": "negbin", "logistic": "binomial"}


def as_family(family: str | Family) -> Family:
    """The family of that name, in any case and with any spaces or hyphens.

    >>> as_family("quasi-Poisson").name
    'quasipoisson'
    """
    if isinstance(family, Family):
        return family
    plain = "".join(filter(str.isalpha, str(family).casefold()))
    name = _OTHER_NAMES.get(plain, plain)
    require_choice("family", name if name in FAMILIES else family, FAMILIES)
    return FAMILIES[name]
