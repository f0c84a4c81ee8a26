"""Which powers a column can take, and which of them count as simple."""

import numpy as np

from funcform.data.aliases import Floats
from funcform.formula.powers import IDENTITY, LADDER, LOG, Power

TIE = 4.0
"""AICs this close are a tie: about the 95% likelihood interval for one power."""

COST = dict.fromkeys(LADDER, TIE) | {
    IDENTITY: 0.0,
    LOG: 2.0,
    Power(0.5): 3.0,
    Power(2.0): 3.0,
    Power(-1.0): 3.0,
}
"""What a power must save in AIC to be worth explaining to a reader."""

SIMPLE = tuple(sorted((power for power in LADDER if COST[power] < TIE), key=COST.__getitem__))

# Past this, sums of squares overflow.
_LARGEST = 1e120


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
            and np.abs(power.forward(ends)).max() < _LARGEST
        )
    ]


def response_rungs(values: Floats) -> dict[Power, float]:
    """The powers that can be undone and have a finite Jacobian, each with its log.

    >>> [power.label for power in response_rungs(np.array([0.0, 1.0]))]
    ['1']
    """
    if not values.all():
        return {IDENTITY: 0.0}
    # A power's log slope is linear in log |y|, so the geometric mean stands for every row.
    middle = np.exp(np.log(np.abs(values)).mean(keepdims=True))
    ends = np.array([values.min(), values.max()])
    return {
        power: len(values) * float(power.log_slope(middle)[0])
        for power in predictor_rungs(*ends)
        if power.allows(ends).all()
    }
