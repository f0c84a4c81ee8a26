"""A factor's merges in an explorer: those made by hand, then some steps along the merge path."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from funcform.analysis.choosing.merge_order import MergeOrder, group_name, merge_order
from funcform.analysis.columns.screening import natural_order
from funcform.data.aliases import Progress
from funcform.data.columns import level_name
from funcform.errors import FuncformError, did_you_mean
from funcform.views.view import Merges, View
from funcform.views.workspace import Workspace


@dataclass(frozen=True)
class Merging:
    by_hand: Merges = ()
    n_steps: int = 0
    along: View | None = None
    """The view whose model the steps were taken in. Later moves of other controls keep them."""


class Merger:
    """Turns a `Merging` into groups of levels, remembering merge paths. Threads may share it."""

    def __init__(self, space: Workspace, progress: Progress) -> None:
        self._space, self._progress = space, progress
        self._paths = lru_cache(4)(self._path)
        self.groups = lru_cache(32)(self._groups)

    def levels(self, column: str, merges: Merges) -> list[str]:
        """The levels that are left. A group stands where its first member stood."""
        names = {member: name for name, members in merges for member in members}
        unmerged = map(level_name, self._space.factor(column, ()).categories.tolist())
        return list(dict.fromkeys(names.get(level, level) for level in unmerged))

    def joined(
        self, column: str, merges: Merges, picked: Sequence[Any], name: str | None = None
    ) -> Merges:
        """`merges`, with some of the levels that they leave made into one."""
        levels, picked = self.levels(column, merges), list(dict.fromkeys(map(level_name, picked)))
        if len(picked) < 2:
            raise FuncformError(
                "a merge takes two or more levels. Ctrl-click or ⌘-click to pick them."
            )
        for level in picked:
            if level not in levels:
                raise FuncformError(
                    f"{column} has no level {level!r}. {did_you_mean(level, levels)}"
                )
        taken = [level for level in levels if level not in picked]
        if name in taken:
            raise FuncformError(f"{column} already has a level {name!r}. Choose another name.")
        groups = dict(merges)
        members = {member for level in picked for member in groups.pop(level, (level,))}
        ordered = [level for level in self.levels(column, ()) if level in members]
        if self._space.kind(column) == "factor" and not self._space.factor(column, ()).ordered:
            ordered = [ordered[at] for at in natural_order(ordered) or range(len(ordered))]
        return (*groups.items(), (name or group_name(ordered, taken), tuple(ordered)))

    def _groups(self, merging: Merging) -> Merges:
        merges = merging.by_hand
        if merging.along is not None:
            path = self._paths(replace(merging.along, merges=merges))
            # The path lacks any level whose rows are all incomplete.
            for picked in path.groups(max(len(path.levels) - merging.n_steps, 1)).values():
                merges = self.joined(merging.along.grouping, merges, picked)
        return merges

    def _path(self, view: View) -> MergeOrder:
        return merge_order(self._space.fit(view), view.grouping, self._progress)
