"""Answers TransferQueue's key-value calls, and so verl's, from a Headrace store."""

__all__ = ["install"]


def install(*, only_if_asked: bool = False) -> None:
    """Patches the installed `transfer_queue` module, in this process. Call it in each one, before `init`.

    The job's first `init` then makes a store, and the others attach to it.

    Args:
        only_if_asked: the first `init` is TransferQueue's own, unless its `backend.storage_backend` is "Headrace".
    """
    # The stand-in's actor imports this package too, and should not wait for PyTorch.
    from headrace.transfer_queue import _switch  # noqa: PLC0415

    _switch.install(only_if_asked=only_if_asked)
