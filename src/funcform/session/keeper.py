"""Open a table, resume its session, and save that after every change."""

import warnings
from os import PathLike
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from funcform.data.aliases import Table
from funcform.data.tables import as_frame, get_column
from funcform.data.uploads import notebook_folder
from funcform.errors import FuncformError, FuncformWarning
from funcform.formula.expression import Column
from funcform.formula.parsing import Formula
from funcform.model.fit import Fit
from funcform.session import recent
from funcform.session.code import weights_code
from funcform.session.history import Session
from funcform.session.models import Model
from funcform.session.project import Project
from funcform.session.sources import Source, relative_path
from funcform.session.steps.leave_out import taken_rows_code
from funcform.session.storage import SessionFile
from funcform.text import counted
from funcform.views.candidates import likely_response


class Keeper:
    """Holds one table and its session. What cannot be opened raises, and changes nothing."""

    _project: Project | None = None
    _session: Session | None = None
    _file: SessionFile | None = None
    _default_weights: str | None = None
    earlier: tuple[recent.Earlier, ...] = ()
    """The earlier work that `resume` can bring back, latest first."""
    news: tuple[str, ...] = ()
    """What the user should know about the table or session that was opened last."""
    saving_problem = ""

    @property
    def project(self) -> Project:
        if self._project is None:
            raise FuncformError("there is no table yet. Choose or upload one.")
        return self._project

    @property
    def session(self) -> Session:
        if self._session is None:
            raise FuncformError("there is no table yet. Choose or upload one.")
        return self._session

    @property
    def session_path(self) -> Path | None:
        """The file in which the work is saved."""
        return self._file.path if self._file else None

    @property
    def where_saved(self) -> str:
        if named := self._named_file:
            return f"Every step is saved in {relative_path(named.path, notebook_folder())}."
        return (
            f"Every step is saved among your latest {recent.MOST_KEPT} sessions, which Resume "
            'brings back. To keep this one for good, give explore session="work.json".'
        )

    def begin(
        self,
        data: Table | Fit = None,
        response: str | None = None,
        weights: str | None = None,
        path: str | PathLike[str] | None = None,
    ) -> None:
        """Do what a call to `explore` asks."""
        if not isinstance(weights, str | int | None):
            raise FuncformError("here weights must be a column's name, so that filters carry them.")
        if not isinstance(path, str | PathLike | None):
            raise FuncformError(f"session must be a file's path, not {type(path).__name__}.")
        self._default_weights = None if weights is None else str(weights)
        project, asked = self._read_request(data, response)
        file = None if path is None else SessionFile(path)
        if file is not None and self._resume_from(file, project, asked, response is not None):
            return
        self._file = file
        if project is not None:
            self._start(project, response, asked if isinstance(data, Fit) else None)
        else:
            self.look_for_earlier_work()

    def open_source(self, source: Source, response: str | None = None, table: Table = None) -> None:
        """Turn to another table, which may be loaded already. The work on this one stays saved."""
        project, left = Project(source.load() if table is None else table, source), self._named_file
        if self._session is not None:
            self._default_weights = None
        news = list(project.reading_notes)
        if left and self._session:
            news.append(f"The work on the earlier table stays in {left.path.name}.")
        self._start(project, response)
        self.news = tuple(news)
        self._changed(is_new_table=True)

    def look_for_earlier_work(self) -> None:
        """List in `earlier` the work on this table, and on the files beside the notebook."""
        signature = self._project.signature if self._project else None
        found = recent.earlier_work(signature, others_too=True)
        self.earlier = tuple(each for each in found if each.path != self.session_path)

    def resume(self, which: int = 0) -> None:
        """Bring back one of `earlier`: by default, the latest."""
        if not 0 <= which < len(self.earlier):
            raise FuncformError("there is no such earlier work to resume.")
        work, project, named = self.earlier[which], self._project, self._named_file
        if project is not None and not project.signature.shares_rows_with(work.session.table):
            project, named = None, None
        if self._session is not None and self._session.edits + self._session.undone:
            named = None
        start = self._session.start if self._session else None
        if not self._resume_from(SessionFile(work.path, private=True), project, None):
            raise FuncformError("that work is no longer kept. Choose another.")
        # A named file with nothing in it yet takes the work over, as the same call will find it.
        if named is not None:
            self._file, news = named, self.news
            self._save(replace(self.session, asked=start))
            self.news += news
        self._changed(is_new_table=True)

    @property
    def _named_file(self) -> SessionFile | None:
        return self._file if self._file and not self._file.private else None

    def _read_request(self, data: Any, response: str | None) -> tuple[Project | None, Model | None]:
        if not isinstance(data, Fit):
            return None if data is None else Project(data), self._model_of(response)
        if response is not None or self._default_weights is not None:
            raise FuncformError("a fit has its own response and weights. Write explore(fit).")
        table = as_frame(data.spec.table)
        name, setup = weights_code(table, data.spec.weights, data.spec.weights_column)
        if setup:
            table[name] = data.spec.weights
        if (rows := data.spec.rows) is not None:
            table, setup = table[rows], [*setup, taken_rows_code(table, rows)]
        return Project(table, None, tuple(setup), data.spec.table), Model.of(data, name)

    def _model_of(self, response: str | None) -> Model | None:
        if response is None:
            return None
        return Model(str(Formula(Column(str(response)))), self._default_weights)

    def _weighted(self, model: Model | None) -> Model | None:
        """What a call that names weights, but no response, asks for."""
        weights = self._default_weights
        return replace(model, weights=weights) if model and weights else None

    def _start(self, project: Project, response: str | None, given: Model | None = None) -> None:
        others = project.given
        if self._default_weights is not None:
            others = others.drop(columns=get_column(others, self._default_weights).name)
        start = given or self._model_of(likely_response(others) if response is None else response)
        if start and not given:
            start = start.taken_from(project.given)
        session = Session(project.signature, project.source, start)
        if start is not None:
            project.fit(session.state)
        # A named file that is still unused belongs to the first table, and must be writable.
        if self._file is not None and self._session is None:
            try:
                self._file.write(session)
            except OSError as error:
                raise FuncformError(
                    f"cannot write the session to {str(self._file.path)!r}: {error.strerror}. "
                    "Choose another place."
                ) from None
        else:
            self._file = recent.new_file()
        self.earlier = tuple(recent.earlier_work(project.signature))
        self._project, self._session, self.news = project, session, ()

    def _resume_from(
        self, file: SessionFile, project: Project | None, asked: Model | None, by_name: bool = False
    ) -> bool:
        """False if there is no such file. A response asked for `by_name` has no family yet."""
        try:
            if (saved := file.read()) is None:
                return False
            if project is None:
                if saved.source is None:
                    raise FuncformError("it holds no rows, so give explore the table too.")
                project = Project(saved.source.load(), saved.source)
            saved.table.require_columns(project.signature, saved.used_columns)
        except FuncformError as error:
            raise FuncformError(
                f"cannot resume from {file.path.name!r}: {error} The file is left as it is. "
                "To start afresh, give another path as session=."
            ) from None
        session = replace(saved, table=project.signature, source=project.source or saved.source)
        if asked and by_name:
            before = saved.asked or saved.start
            if before and before.formula == asked.formula:
                asked = replace(asked, family=before.family)
            else:
                asked = asked.taken_from(project.given)
        if not file.private and (asked := asked or self._weighted(saved.asked or saved.start)):
            session = session.asked_for(asked)
            if session.edits != saved.edits:
                project.fit(session.state)
        self._project, self._session, self._file, self.earlier = project, session, file, ()
        self.news = _resumption_news(project, saved, session)
        return True

    def _keep(self, session: Session) -> None:
        """Make a session the current one. A failure to save it does not undo that."""
        was_saving = not self.saving_problem
        self._save(session)
        self._changed()
        for sentence in filter(None, [self.saving_problem if was_saving else "", *self.news]):
            warnings.warn(sentence, FuncformWarning, stacklevel=2)

    def _save(self, session: Session) -> None:
        assert self._file is not None
        self._session, self.news, before = session, (), self._file.path
        self.saving_problem = ""
        try:
            self._file.write(session)
        except (OSError, UnicodeError) as error:
            self.saving_problem = (
                f"Not saved: cannot write {before} ({getattr(error, 'strerror', error)}). "
                "Copy the code to keep your work."
            )
        if self._file.private:
            recent.prune(self._file)
        elif self._file.path != before:
            self.news = (
                f"Something else has changed {before.name}, so this workbench now saves in "
                f"{self._file.path.name}.",
            )

    def _changed(self, is_new_table: bool = False) -> None:
        """Called after every change."""


def _resumption_news(project: Project, saved: Session, session: Session) -> tuple[str, ...]:
    if not saved.edits:
        return ()
    news = [f"Resumed {counted(len(saved.edits), 'step')}."]
    if saved.table.n_rows != project.signature.n_rows:
        news.append(
            f"The table had {counted(saved.table.n_rows, 'row')} and now has "
            f"{project.signature.n_rows:,}, so the steps were replayed."
        )
    if session.edits != saved.edits:
        news.append("The call asks for another model. Undo brings back the one that was saved.")
    return (" ".join(news),)
