"""Which standard errors are wanted."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from funcform.data.tables import get_column
from funcform.errors import FuncformError, require_choice

KINDS = ("classical", "HC0", "HC1", "HC2", "HC3", "HAC")
CLUSTERED_KINDS = ("HC0", "HC1")
_BY_FOLDED = {kind.casefold(): kind for kind in KINDS}


@dataclass(frozen=True)
class Errors:
    """A kind of covariance, and the columns that say which rows depend on one another."""

    kind: str = "classical"
    cluster: str | None = None
    time: str | None = None
    """What orders the rows for HAC errors, where that is not left to the table's own time."""

    @staticmethod
    def read(vcov: Any = None, cluster: Any = None, time: Any = None) -> "Errors":
        """From the arguments that users give. A cluster implies HC1, and a time HAC."""
        cluster, time = _column_name("cluster", cluster), _column_name("time", time)
        if cluster is not None and time is not None:
            raise FuncformError(
                "give a cluster or a time, not both. Clusters allow for any likeness within them, "
                "over time too."
            )
        kind = _read_kind(vcov or ("classical" if time is None else "HAC"))
        if cluster is not None:
            kind = "HC1" if kind == "classical" else kind
            require_choice("with clusters, the kind of covariance", kind, CLUSTERED_KINDS)
        return Errors(kind, cluster, time)

    def changed(self, vcov: Any = None, cluster: Any = None, time: Any = None) -> "Errors":
        """These errors, but for what is given. A kind with no clustered form drops the cluster."""
        if cluster is not None or time is not None:
            return Errors.read(vcov, cluster, time)
        if not vcov:
            return self
        kind = _read_kind(vcov)
        return Errors(kind, self.cluster if kind in CLUSTERED_KINDS else None, self.time)

    @property
    def title(self) -> str:
        return f"Clustered by {self.cluster}" if self.cluster else f"{self.kind} errors"

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.cluster, self.time) if name is not None]

    @property
    def arguments(self) -> dict[str, str]:
        """The fewest keywords for `lm` that ask for these errors."""
        given = {"cluster": self.cluster, "time": self.time}
        if self.kind != Errors.read(**given).kind:
            given["vcov"] = self.kind
        return {name: value for name, value in given.items() if value is not None}

    def require_columns(self, table: pd.DataFrame) -> None:
        for name in self.columns:
            get_column(table, name)


CLASSICAL = Errors()


def _read_kind(vcov: Any) -> str:
    kind = _BY_FOLDED.get(vcov.casefold(), vcov) if isinstance(vcov, str) else vcov
    require_choice("the kind of covariance", kind, KINDS)
    return kind


def _column_name(argument: str, name: Any) -> str | None:
    if not isinstance(name, str | int | None):
        raise FuncformError(f"{argument} must be a column's name. Add the labels to the table.")
    return None if name is None else str(name)
