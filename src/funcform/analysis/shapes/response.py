"""Choose the response's power beside a draft of the model."""

import numpy as np

from funcform.analysis.shapes.draft import Draft
from funcform.analysis.shapes.rungs import defensible_powers, response_rungs, unasked_price
from funcform.data.aliases import Floats
from funcform.formula.powers import IDENTITY, LOG, LOG1P, Power
from funcform.model.cross_products import NEGLIGIBLE, weighted

# What a power must save in deviance for each row. The stranger it is, the more.
_PRICES = {
    IDENTITY: 0.0,
    LOG: 0.002,
    Power(0.5): 0.005,
    LOG1P: 0.01,
    Power(1 / 3): 0.06,
    Power(-1.0): 0.35,
}
_STRANGE = 0.4
# Box and Cox's likelihood rewards a tidy spread of residuals; this much rewards predicting well.
_WEIGHT_OF_ERROR = 0.5


class ResponsePowers:
    """The powers that a response may take. Under a fit's own transform or link there is only 1."""

    def __init__(self, values: Floats, ends: tuple[float, float] | None) -> None:
        """`values` are those searched, and `ends` bound all the rows, if powers may be tried."""
        allowed = defensible_powers(*ends) if ends and ends[0] >= 0 else [IDENTITY]
        self._jacobians = response_rungs(values, allowed) if len(allowed) > 1 else {IDENTITY: 0.0}
        self.raised = {power: power.forward(values) for power in self._jacobians}

    def best(self, draft: Draft) -> Power:
        """By the likelihood in original units, and by each row's error in them when left out."""
        if len(self.raised) == 1:
            return IDENTITY
        spare, targets = draft.n - draft.rank, np.array([*self.raised.values()])
        targets = weighted(targets - targets.mean(axis=1, keepdims=True), draft.roots)
        floors = NEGLIGIBLE * np.einsum("ij,ij->i", targets, targets)
        residuals = targets - (targets @ draft.basis.T) @ draft.basis
        losses = spare * np.log(np.maximum(np.einsum("ij,ij->i", residuals, residuals), floors))
        losses -= 2 * spare / targets.shape[1] * np.array([*self._jacobians.values()])
        losses += [unasked_price(p) + _PRICES.get(p, _STRANGE) * draft.n for p in self.raised]
        powers, close = [*self.raised], np.flatnonzero(losses < losses.min() + draft.n)
        errors = (
            [self._error(powers[at], draft, residuals[at]) for at in close]
            if len(close) > 1
            else [1.0]
        )
        losses = losses[close] + _WEIGHT_OF_ERROR * draft.n * np.log(np.maximum(errors, floors[0]))
        return powers[close[losses.argmin()]]

    def _error(self, power: Power, draft: Draft, residuals: Floats) -> float:
        held = residuals / np.maximum(draft.slack, 0.1)
        if draft.roots is not None:
            held /= np.where(draft.roots > 0, draft.roots, np.inf)
        y, centres, sd = (
            self.raised[IDENTITY],
            self.raised[power] - held,
            np.sqrt(held @ held / draft.n),
        )
        # Two points smear well enough to compare powers by.
        means = (power.inverse(centres - sd) + power.inverse(centres + sd)) / 2
        errors = weighted(y - means.clip(max=10 * y.max()), draft.roots)
        return float(errors @ errors)
