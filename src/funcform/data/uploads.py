"""How large a file the upload button can take."""

import os

LIMIT_VARIABLE = "FUNCFORM_UPLOAD_MB"
RAISED_LIMIT_MB = 200
# A file travels as one message, and Jupyter's own limit on those is a little above this.
_USUAL_LIMIT_MB = 10


def upload_limit_mb() -> int:
    """The raised limit under the `funcform` command, and Jupyter's usual one elsewhere."""
    return int(os.environ.get(LIMIT_VARIABLE, _USUAL_LIMIT_MB))
