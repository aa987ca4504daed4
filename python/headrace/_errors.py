from headrace._layout import ERROR_CLASSES, Network


class Error(Exception):
    """The base of every error that Headrace raises."""

    __module__ = "headrace"

    def __init_subclass__(cls) -> None:
        if cls.__module__ == __name__:
            cls.__module__ = "headrace"  # As tracebacks should name it.


class BadInput(Error, ValueError):
    """An argument or a value cannot be used. Nothing has changed."""


class Timeout(Error, TimeoutError):
    """The time is up. The message says what the call was waiting for."""


class StoreFull(Error):
    """There was no room in time, or there never can be."""


class SampleGone(Error):
    """An id names a sample that has been finished or dropped."""


class Sealed(Error):
    """The store takes no more puts."""


class BatchExpired(Error):
    """The batch was held past its consumer's `ack_timeout`, and its samples have gone to another worker."""


class UpstreamLost(Error):
    """The job has failed, or what the call waits for can no longer come."""


class HostLost(Error):
    """The host has gone. The call may or may not have taken effect."""


_BY_STATUS: dict[int, type[Error]] = {status: globals()[name] for status, name in ERROR_CLASSES.items()}
_BY_STATUS[Network.HOST_LOST] = HostLost


def of_status(status: int, text: bytes) -> Error:
    """The error for a refusal. The C core calls this."""
    return _BY_STATUS.get(status, Error)(text.decode(errors="replace"))
