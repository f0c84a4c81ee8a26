"""Which powers a column can take, and which of them count as simple."""

from collections.abc import Iterable

import numpy as np

from funcform.data.aliases import Floats
from funcform.formula.frame import MAX_SIZE
from funcform.formula.powers import IDENTITY, LADDER, LOG, LOG1P, Power, off_zero

TIE = 4.0
"""AICs this close are a tie: about the 95% likelihood interval for one power."""

COST = dict.fromkeys(LADDER, TIE) | {
    IDENTITY: 0.0,
    LOG: 2.0,
    Power(0.5): 3.0,
    Power(2.0): 3.0,
    Power(-1.0): 3.0,
    LOG1P: 3.0,
}
"""What a power must save in AIC to be worth explaining to a reader."""

_UNASKED = {IDENTITY: 0.0, LOG: 2.0, LOG1P: 4.0, Power(0.5): 4.0, Power(2.0): 6.0, Power(-1.0): 7.0}

_WIDE = 2.0
# Below this, adding 1 leaves little of a logarithm.
_LEAST_FOR_LOG1P = 5.0


def predictor_rungs(low: float, high: float, ladder: tuple[Power, ...] = LADDER) -> list[Power]:
    """The powers that are defined from `low` to `high`. A predictor's need not be one-to-one.

    >>> [power.label for power in predictor_rungs(-1.0, 5.0)]
    ['1', '2', '3']
    """
    ends = np.array([low, high])
    return [
        power
        for power in ladder
        if power == IDENTITY
        or (
            (power.exponent > 1 or power.allows(ends).all())
            and 1 / MAX_SIZE <= np.abs(power.forward(ends)).max() <= MAX_SIZE
            and (power != LOG1P or (low == 0 and high >= _LEAST_FOR_LOG1P))
        )
    ]


def unasked_price(power: Power) -> float:
    """As `COST`, but higher, for a search of everything, which has more chances to be fooled."""
    return _UNASKED.get(power, 12.0)


def defensible_powers(low: float, high: float) -> list[Power]:
    """The powers that a search may propose unasked, starting with 1.

    Over a narrow range, far from 0, a power is only an odd way to write a slight bend.

    >>> [power.label for power in defensible_powers(1990, 2020)]
    ['1']
    """
    if 0 < low <= high < _WIDE * low or high <= 0:
        return [IDENTITY]
    return [IDENTITY, *(p for p in predictor_rungs(low, high, (*LADDER, LOG1P)) if p != IDENTITY)]


def response_rungs(values: Floats, ladder: Iterable[Power] = LADDER) -> dict[Power, float]:
    """The powers that can be undone, each with the log of its Jacobian.

    >>> [power.label for power in response_rungs(np.array([0.0, 1.0]))]
    ['⅓', '½', '1', '2', '3']
    """
    ends = np.array([values.min(), values.max()])
    # A power's log slope is linear in log |y|, so the geometric mean stands for every row.
    middle = np.exp(np.log(np.abs(off_zero(values))).mean(keepdims=True))
    return {
        power: float(
            power.log_slope(values).sum()
            if power == LOG1P
            else len(values) * power.log_slope(middle)[0]
        )
        for power in predictor_rungs(ends[0], ends[1], tuple(ladder))
        if power.allows(ends).all()
    }
