"""The offer to resume earlier work, shown while there is some."""

from funcform.session.editor import Editor
from funcform.widgets import controls
from funcform.widgets.workbench.tab import Host, Tab


class ResumeBar(Tab):
    def __init__(self, editor: Editor, host: Host) -> None:
        super().__init__(editor, host)
        self._choice = controls.menu("Earlier work", [""], "grow")
        resume = host.single_button(
            "Resume",
            "Bring back these steps and this model",
            lambda: editor.resume(self._choice.value),
        )
        resume.button_style = "primary"
        dismiss = host.button("Not now", "Hide this offer. The work stays saved", self._dismiss)
        self.children = (controls.row(self._choice, resume, dismiss),)
        controls.styled(self, "offer")

    def show(self) -> None:
        options = tuple((str(each), place) for place, each in enumerate(self.editor.earlier))
        if options and options != self._choice.options:
            controls.offer(self._choice, options, 0)
        controls.set_class(self, "hidden", not options)

    def _dismiss(self) -> None:
        self.editor.earlier = ()
        self.host.refresh()
