"""The verdicts and warnings that go beside a view or a model."""

from dataclasses import dataclass, replace

from funcform.analysis.checking.check_rows import acts_as_factor
from funcform.analysis.checking.checks import check_continuous, check_factor, check_separation
from funcform.analysis.checking.merge_cost import merge_cost
from funcform.analysis.checking.verdicts import Verdict
from funcform.analysis.shapes.shape import NOTHING
from funcform.errors import FuncformError
from funcform.model.findings.finding import Finding
from funcform.model.fit import Fit
from funcform.views.view import View
from funcform.views.workspace import Workspace


@dataclass(frozen=True)
class Judgement:
    verdicts: tuple[Verdict, ...] = ()
    notices: tuple[str, ...] = ()
    """What the picture hides, or why there is no verdict."""
    overturned: bool = False
    """Whether adjusting for the table's other predictors would change the picture."""
    findings: tuple[Finding, ...] = ()


def judge_view(space: Workspace, view: View, look_further: bool = True) -> Judgement:
    """Check a view. With `look_further`, an unadjusted one is also tried against the adjusted."""
    return with_notices(check_view(space, view), space, view, look_further)


def check_view(space: Workspace, view: View) -> Judgement:
    """The verdicts alone, which take far less time than the notices."""
    try:
        fit, along = space.fit(view), view.x if view.by else None
        if view.shape == NOTHING:
            return Judgement((check_continuous(fit, view.x).matters,))
        is_factor = fit.design.factor_of(view.grouping) is not None
        return Judgement(_verdicts(fit, view.grouping, along, is_factor))
    except FuncformError as error:
        return Judgement(notices=(f"No verdict: {error}",))


def with_notices(checked: Judgement, space: Workspace, view: View, look_further: bool) -> Judgement:
    """Add what a merge costs, or what adjusting would overturn."""
    try:
        others = view.adjust or (space.plausible_terms(view) if look_further else ())
        if view.merges:
            unmerged = space.fit(replace(view, merges=(), adjust=others))
            cost = merge_cost(unmerged, view.grouping, dict(view.merges)).sentence
            return replace(checked, notices=(cost, *checked.notices))
        # A curve has no one slope to overturn.
        is_raw = others and not view.adjust and (view.shape is None or view.shape.is_simple)
        if is_raw and (overturn := space.adjustment(replace(view, adjust=others)).overturn):
            return replace(checked, notices=(overturn, *checked.notices), overturned=True)
    except FuncformError as error:
        return replace(checked, notices=checked.notices or (f"Not checked further: {error}",))
    return checked


def view_findings(space: Workspace, view: View) -> tuple[Finding, ...]:
    """Those of the view's model. A view that has none says why among its notices."""
    try:
        return tuple(space.fit(view).findings)
    except FuncformError:
        return ()


def judge_model(fit: Fit) -> dict[str, Judgement]:
    """Check each predictor of a fit, and each factor along the first number that could bend."""
    numbers = [name for name in fit.ranges if not acts_as_factor(fit, name)]
    along, found = next(iter(numbers), None), {}
    for column in fit.parsed.predictors:
        try:
            found[column] = Judgement(_verdicts(fit, column, along, column not in numbers))
        except FuncformError as error:
            found[column] = Judgement(notices=(f"No verdict: {error}",))
    if along and any(verdict.needs_mend for verdict in found[along].verdicts[:1]):
        # Every factor would only repeat that the column bends.
        for column in found.keys() - numbers:
            kept = (verdict for verdict in found[column].verdicts if verdict.name != "linear")
            found[column] = replace(found[column], verdicts=tuple(kept))
    return found


def _verdicts(fit: Fit, column: str, along: str | None, is_factor: bool) -> tuple[Verdict, ...]:
    if not is_factor:
        return check_continuous(fit, column).verdicts
    if along is None:
        return (check_separation(fit, column),)
    return check_factor(fit, column, along).verdicts
