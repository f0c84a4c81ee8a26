"""`Session`: the workbench's whole state, as a value that can be saved."""

from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from funcform.errors import FuncformError
from funcform.session.marks import Signature
from funcform.session.models import Model, Pin
from funcform.session.record import Record
from funcform.session.sources import Source
from funcform.session.steps import Collapse, Recoding, RowStep, Step
from funcform.session.steps.recodings import followed_by


class Edit(Record, frozen=True):
    """One thing to undo. It holds only what it changed, so a session grows in step with them."""

    sentence: str = ""
    reasons: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    model: Model | None = None
    pins: tuple[Pin, ...] | None = None
    recodings: tuple[Recoding, ...] | None = None
    """These take the place of all the earlier merges, orders and kinds."""
    is_form: bool = False
    """Whether its model is one of the latest suggestion's forms."""

    @property
    def is_suggestion(self) -> bool:
        return bool(self.reasons and self.model)


@dataclass(frozen=True)
class State:
    """What some edits add up to. The filters come first, and the recodings act on what is left."""

    filters: tuple[RowStep, ...] = ()
    recodings: tuple[Recoding, ...] = ()
    model: Model | None = None
    pins: tuple[Pin, ...] = ()

    @property
    def merged(self) -> set[str]:
        """The columns that have merged levels."""
        return {step.column for step in self.recodings if isinstance(step, Collapse)}

    @property
    def as_pin(self) -> Pin | None:
        return Pin.of(self.model, self.recodings) if self.model else None


class Session(Record, frozen=True, dict=True):
    table: Signature
    source: Source | None = None
    start: Model | None = None
    asked: Model | None = None
    """What the call to `explore` last asked for, if that is no longer `start`."""
    edits: tuple[Edit, ...] = ()
    undone: tuple[Edit, ...] = ()
    """The next to redo is first."""

    @cached_property
    def state(self) -> State:
        filters: list[RowStep] = []
        recodings: tuple[Recoding, ...] = ()
        pins: tuple[Pin, ...] = ()
        model = self.start
        for edit in self.edits:
            model = edit.model or model
            pins = pins if edit.pins is None else edit.pins
            recodings = recodings if edit.recodings is None else edit.recodings
            for step in edit.steps:
                if isinstance(step, RowStep):
                    filters.append(step)
                else:
                    recodings = followed_by(recodings, step)
        return State(tuple(filters), recodings, model, pins)

    @property
    def used_columns(self) -> set[str]:
        """The columns that any edit names, undone or not."""
        edits = self.edits + self.undone
        pinned = (pin.model for edit in edits for pin in edit.pins or ())
        models = filter(None, [self.start, *(edit.model for edit in edits), *pinned])
        stepped = {getattr(step, "column", "") for edit in edits for step in edit.steps}
        try:
            return stepped.union(*(model.columns for model in set(models)))
        except FuncformError as error:
            raise FuncformError(f"it is damaged, or from a later funcform ({error}).") from None

    def asked_for(self, model: Model) -> "Session":
        """The same call as before changes nothing. What has changed in it becomes an edit."""
        before, current = self.asked or self.start, self.state.model
        if before is None or current is None:
            wanted = model
        else:
            changed = (
                f for f in model.__struct_fields__ if getattr(model, f) != getattr(before, f)
            )
            wanted = replace(current, **{field: getattr(model, field) for field in changed})
            if model.formula != before.formula:
                wanted = replace(wanted, family=model.family)
        edit = Edit(f"Follow the changed call to explore: {wanted.formula}", model=wanted)
        session = self if wanted == current else self.after(edit)
        return replace(session, asked=None if model == self.start else model)

    def after(self, edit: Edit) -> "Session":
        return replace(self, edits=(*self.edits, edit), undone=())

    def undo(self) -> "Session":
        return replace(self, edits=self.edits[:-1], undone=self.edits[-1:] + self.undone)

    def redo(self) -> "Session":
        return replace(self, edits=self.edits + self.undone[:1], undone=self.undone[1:])
