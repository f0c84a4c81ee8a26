"""The base of every value that a session file holds."""

import msgspec


class Record(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A JSON object, checked as it is read. A field with a default is an optional key.

    Fields' names are the file format: docs/sessions.md lists them, and none may change.
    """
