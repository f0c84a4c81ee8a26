"""Walk the ladders of several predictors to the forms that score best."""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations, product
from math import prod

from funcform.analysis.shapes.power_scores import Form, PowerScores, RefittedScores

# Up to here every combination is scored: two predictors' whole ladders.
_FEW_FORMS = 81
# Moves of two predictors at once grow as the square of their number.
_MOST_FOR_PAIRS = 12


def explore(
    scores: PowerScores | RefittedScores,
    lengths: Sequence[int],
    starts: Iterable[Form],
    losses: Iterable[Callable[[Form], float]],
) -> bool:
    """Score the forms on the way down each loss, and say whether that was every form there is."""
    if prod(lengths) <= _FEW_FORMS:
        scores.score(list(product(*map(range, lengths))))
        return True
    starts = list(dict.fromkeys(starts))
    scores.score(starts)
    for loss in losses:
        ends = [_descend(scores, lengths, start, loss) for start in starts]
        starts = [min(ends, key=loss)]
    return False


def _descend(
    scores: PowerScores | RefittedScores,
    lengths: Sequence[int],
    form: Form,
    loss: Callable[[Form], float],
) -> Form:
    def best_of(moves: list[Form]) -> Form:
        scores.score(moves)
        return min([form, *moves], key=loss)

    while True:
        before = form
        for place, length in enumerate(lengths):
            form = best_of([_moved(form, {place: rung}) for rung in range(length)])
        if form == before and scores.holds_every_form and len(lengths) <= _MOST_FOR_PAIRS:
            form = best_of(_pair_moves(form, lengths))
        if form == before:
            return form


def _pair_moves(form: Form, lengths: Sequence[int]) -> list[Form]:
    """Correlated predictors make up for each other's wrong powers, and must step together."""
    steps = [
        [rung for rung in (at - 1, at + 1) if 0 <= rung < length]
        for at, length in zip(form, lengths, strict=True)
    ]
    return [
        _moved(form, {first: one, second: other})
        for first, second in combinations(range(len(form)), 2)
        for one, other in product(steps[first], steps[second])
    ]


def _moved(form: Form, changes: dict[int, int]) -> Form:
    return tuple([changes.get(place, rung) for place, rung in enumerate(form)])
