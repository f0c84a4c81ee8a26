"""The Python that rebuilds a session: its table, its pinned models, its model and a plot."""

from collections.abc import Iterator
from contextlib import suppress

import pandas as pd

from funcform.errors import FuncformError
from funcform.session.code import Name, call, write_script
from funcform.session.history import Session, State
from funcform.session.project import Prepared, Project, recode
from funcform.session.table_names import table_code


def session_script(project: Project, session: Session) -> str:
    """It leaves out what does not apply to these rows, and ends by opening the workbench again."""
    state = session.state
    rows = project.filtered(state.filters)
    steps, data = _rows_code(project, session, _lines(rows))
    if pins := list(_pin_lines(project, state, rows.table, data)):
        steps += ["", *pins, ""]
    steps += _lines(recode(rows.table, state.recodings, data))
    ending = [f"ff.explore({data})"]
    with suppress(FuncformError):
        first = project.fit(state).parsed.predictors[:1]
        assert state.model is not None
        plots = [call("plot = ff.plot_effect", Name("fit"), column) for column in first]
        ending = [state.model.code("fit", data), *plots, "ff.explore(fit)"]
    return write_script(steps, ending)


def _rows_code(project: Project, session: Session, filters: list[str]) -> tuple[list[str], str]:
    """Statements that filter a copy of the table, and the variable that then holds it."""
    if project.source is not None:
        return [project.source.code(), *filters], "data"
    columns = sorted(session.used_columns)
    steps, data = table_code(project.origin, columns, [*project.setup, *filters])
    if steps and data == "data":
        return steps, data
    # The user's own table is called data, and must stay as it is.
    return [*steps, f"model_data = ff.as_frame({data})"], "model_data"


def _pin_lines(project: Project, state: State, rows: pd.DataFrame, data: str) -> Iterator[str]:
    names = []
    for number, pin in enumerate(state.pins, 1):
        with suppress(FuncformError):
            project.fit_pin(state, pin)
            if pin.recodings:
                yield f"pin_data = {data}.copy()"
                yield from _lines(recode(rows, pin.recodings, "pin_data"))
            names.append(f"pin_{number}")
            yield pin.model.code(names[-1], "pin_data" if pin.recodings else data)
    if names:
        yield f"pinned = [{', '.join(names)}]"


def _lines(prepared: Prepared) -> list[str]:
    return [outcome.code for outcome in prepared.outcomes if not outcome.problem]
