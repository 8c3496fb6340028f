"""Reviews a change. It calls neither GitHub nor the database."""

from checks._released import aliases as _aliases  # noqa: F401
