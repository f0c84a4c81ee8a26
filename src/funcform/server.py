"""Start JupyterLab, set up for sliders and uploads."""

import os
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection
from jupyterlab.labapp import LabApp

from funcform.data.uploads import LIMIT_VARIABLE, RAISED_LIMIT_MB


class PromptConnection(ZMQChannelsWebsocketConnection):
    """Sends each message at once. Left to batch small ones, TCP stalls a drag for 40 ms."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # A message past this size drops the connection, so it is set where the kernel can still
        # refuse. Passing tornado_settings instead would replace the user's own.
        most_bytes = 5 * RAISED_LIMIT_MB * 10**6
        self.websocket_handler.settings.setdefault("websocket_max_message_size", most_bytes)

    def connect(self) -> Any:
        self.websocket_handler.set_nodelay(True)
        return super().connect()


def can_show_widgets() -> bool:
    """JupyterLab 4 draws nothing from ipywidgets 7, which funcform allows for Colab's sake."""
    return int(version("ipywidgets").partition(".")[0]) >= 8


def open_in_jupyterlab(notebook: Path, arguments: Sequence[str]) -> None:
    """Serve the notebook's folder from this process, until the user stops it."""
    # A "python3" kernel in the user's home folder must not hide this environment's own.
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    os.environ[LIMIT_VARIABLE] = str(RAISED_LIMIT_MB)
    LabApp.launch_instance(
        [
            f"--ServerApp.root_dir={notebook.parent.absolute()}",
            f"--LabApp.default_url=/lab/tree/{quote(notebook.name)}",
            f"--ServerApp.kernel_websocket_connection_class={__name__}.PromptConnection",
            # In a container, root is often the only user.
            "--allow-root",
            *arguments,
        ]
    )
