"""The Python that rebuilds a session: its table, its pinned models, its model and a plot."""

from collections.abc import Iterator
from contextlib import suppress

from funcform.errors import FuncformError
from funcform.session.code import Name, call, write_script
from funcform.session.history import Session, State
from funcform.session.project import Project, recode


def session_script(project: Project, session: Session) -> str:
    """It leaves out what does not apply to these rows, and ends by opening the workbench again."""
    state = session.state
    lines = [outcome.code for outcome in project.prepared(state).outcomes]
    filters = [line for line in lines[: len(state.filters)] if line]
    recodings = [line for line in lines[len(state.filters) :] if line]
    if pins := list(_pin_lines(project, state)):
        filters += ["", *pins, ""]
    model = ["ff.explore(data)"]
    with suppress(FuncformError):
        fit = project.fit(state)
        assert state.model is not None
        plots = [call("plot = ff.plot_effect", Name("fit"), c) for c in fit.parsed.predictors[:1]]
        model = [state.model.code("fit", "data"), *plots, "ff.explore(fit)"]
    source = session.source.code() if session.source else ""
    copy = "data = df.copy()" if project.is_plain else "data = ff.as_frame(df)"
    return write_script([source, copy, *project.setup, *filters, *recodings], model)


def _pin_lines(project: Project, state: State) -> Iterator[str]:
    names = []
    for number, pin in enumerate(state.pins, 1):
        with suppress(FuncformError):
            project.fit_pin(state, pin)
            own = recode(project.filtered(state.filters).table, pin.recodings, "table")
            if own.outcomes:
                yield from ["table = data.copy()", *(outcome.code for outcome in own.outcomes)]
            names.append(f"pin_{number}")
            yield pin.model.code(names[-1], "table" if own.outcomes else "data")
    if names:
        yield f"pinned = [{', '.join(names)}]"
