"""Quick looks at all of a search's candidates at once, so that only a few need be weighed."""

from collections.abc import Collection, Mapping
from functools import cached_property

import numpy as np

from funcform.analysis.columns.duplicates import AGREEMENT
from funcform.analysis.shapes.draft import Draft
from funcform.analysis.shapes.menu import Menu
from funcform.data.aliases import Floats, Ints
from funcform.model.cross_products import weighted

_MOST_PAIRED = 300
_MOST_TWINS = 5


class Candidates:
    def __init__(self, menus: Mapping[str, Menu], n_rows: int) -> None:
        self._menus, self._names = menus, list(menus)
        self._places = {name: place for place, name in enumerate(menus)}
        # Single precision is enough to sort by, and halves the work.
        self._lines = np.zeros((len(menus), n_rows), dtype=np.float32)
        for line, menu in zip(self._lines, menus.values(), strict=True):
            if menu.is_measured:
                values = menu.source.values - menu.source.values.mean()
                line[:] = values / (np.sqrt(values @ values) or 1.0)

    def by_promise(self, draft: Draft, taken: Collection[str]) -> dict[str, float]:
        """The columns not `taken`, best first, with the fall in AIC from a line or bins."""
        names = [name for name in self._names if name not in taken]
        scores = weighted(draft.residuals, draft.roots)
        scale = 1.0 if draft.roots is None else draft.n / float(draft.roots @ draft.roots)
        variance, bins = draft.rss / draft.n, (self._menus[name].source.bins for name in names)
        binned = [
            np.square(np.bincount(codes, scores)) @ inverses * scale / variance - 2 * len(inverses)
            for codes, inverses in bins
        ]
        lines, lengths = self._beside(draft, names)
        standard = (draft.residuals / np.sqrt(variance)).astype(np.float32)
        straight = np.square(lines @ standard / lengths) - 2
        promise = np.maximum(binned, straight)
        return {names[i]: promise[i] for i in np.argsort(-promise, kind="stable")}

    def best_pair(self, draft: Draft, names: list[str]) -> tuple[str, str, float]:
        """The two lines that explain most together, and by how much they lower the RSS."""
        names = [
            n for n in names if self._menus[n].is_measured and self._menus[n].source.present is None
        ]
        if len(names := names[:_MOST_PAIRED]) < 2:
            return "", "", 0.0
        # What tells near-duplicates apart may be past single precision.
        values = np.array([self._menus[name].source.values for name in names])
        lines = weighted(values - values[:, :1], draft.roots)
        lines -= (lines @ draft.basis.T) @ draft.basis
        gram = lines @ lines.T
        lengths = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), np.inf))
        correlations, scores = gram / np.outer(lengths, lengths), lines @ draft.residuals / lengths
        apart = 1 - np.square(correlations)
        explained = scores**2 + scores[:, None] ** 2 - 2 * correlations * np.outer(scores, scores)
        explained /= np.where(apart > 1e-9, apart, np.inf)
        first, second = np.unravel_index(explained.argmax(), explained.shape)
        return names[first], names[second], float(explained[first, second])

    def twins(self, name: str) -> list[str]:
        """The numbers whose ranks all but agree with a column's."""
        agreement = np.abs(self._ranks @ self._ranks[self._places[name]])
        close = (self._names[place] for place in np.flatnonzero(agreement >= AGREEMENT))
        return [twin for twin in close if twin != name][:_MOST_TWINS]

    def _beside(self, draft: Draft, names: list[str]) -> tuple[np.ndarray, Floats]:
        """Some lines, and the length of what is new to a draft in each."""
        places: Ints = np.array([self._places[name] for name in names], dtype=np.intp)
        lines = self._lines[places]
        if draft.roots is not None:
            lines *= draft.roots.astype(np.float32)
        along, sizes = lines @ draft.basis.T.astype(np.float32), np.einsum("ij,ij->i", lines, lines)
        left = sizes - np.square(along).sum(axis=1)
        return lines, np.sqrt(np.where(left > 1e-5 * sizes, left, np.inf))

    @cached_property
    def _ranks(self) -> np.ndarray:
        ranks = np.zeros_like(self._lines)
        for rank, menu in zip(ranks, self._menus.values(), strict=True):
            if menu.is_measured:
                counts, present = menu.source.counts, menu.source.present
                middles = counts.cumsum() - counts / 2 - counts.sum() / 2
                rank[:] = (middles / (np.sqrt(np.square(middles) @ counts) or 1.0))[
                    menu.source.cells
                ]
                rank *= 1 if present is None else present
        return ranks
