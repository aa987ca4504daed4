"""verl's plug-in. It lies outside the package so that it can report a package that does not load."""

from typing import Any

import transfer_queue


def _refuse_if_asked(cause: Exception) -> None:
    """verl would log the cause at debug level, and go on."""
    own_init = transfer_queue.init

    def init(conf: Any = None) -> Any:
        if str((conf or {}).get("backend", {}).get("storage_backend")).lower() == "headrace":
            raise RuntimeError(f"Headrace was asked for, and its plug-in did not load: {cause!r}") from cause
        return own_init(conf)

    transfer_queue.init = init


try:
    import headrace.transfer_queue

    headrace.transfer_queue.install(only_if_asked=True)
except Exception as error:
    _refuse_if_asked(error)
    raise
