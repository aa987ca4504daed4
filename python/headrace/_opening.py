"""The two ways to get a store."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import Literal

from headrace._errors import BadInput, Timeout
from headrace._host import _request
from headrace._host._child import Host
from headrace._lifetime import ATTACH_TIMEOUT_S, Lifetime
from headrace._place import Place
from headrace._store import Store
from headrace._transport._entrance import Entrance, host_and_port
from headrace._transport._files import directory_of
from headrace._values import _checks
from headrace._values._spec import Consumer, Field


def create(
    name: str | os.PathLike[str],
    *,
    consumers: Mapping[str, Consumer],
    capacity: int = 1_000_000,
    memory: str | int = "1GiB",
    fields: Mapping[str, Field] | None = None,
    grace: float = 60,
    keep: bool = False,
    restore: str | os.PathLike[str] | None = None,
    replace: bool = False,
    when_full: Literal["block", "evict"] = "block",
    retain: Sequence[str] | None = None,
    max_age: float | None = None,
    producers: int | None = None,
    metrics: int | str | None = None,
    listen: int | str | None = None,
    tls: bool | None = None,
) -> Store:
    """Starts a host and returns its store, which is removed when this process closes it or exits.

    If this process is killed, the store serves on until `grace` after its last client has gone. If it ends with an
    exception, the job fails.

    Args:
        name: a bare name, or a directory.
        capacity: the most samples that can be live at once.
        memory: the room for values.
        fields: the types of any fields that their first write should not fix.
        grace: the seconds to wait for a dead writer or host to be replaced.
        keep: leave the files, so that the same call resumes the store. It also resumes one whose creator was killed.
        restore: a snapshot to start from. It is refused while a kept store of this name has samples.
        replace: discard any store of this name that has no living creator, whatever samples and clients it has.
        when_full: whether a write waits for room, or makes it by removing the oldest samples.
        retain: patterns for the partitions whose samples stay until they are dropped or cleared. They are never
            evicted, and do not age. "*" also matches the default partition. With it, `consumers` may be empty.
        max_age: drop samples this many seconds after their put.
        producers: seal the store once this many producers have called `finish`.
        metrics: where to serve Prometheus metrics: a port on loopback, or "HOST:PORT".
        listen: where to serve remote clients, in the same form; port 0 is any. See `Store.address` and `Store.token`.
        tls: whether their connections are encrypted. By default they are, except on loopback.
    """
    arguments, directory = dict(locals()), directory_of(name)
    host = Host(directory, _request.start(directory, arguments), _request.every_start(arguments))
    return _open(Lifetime(Place(directory), host), ATTACH_TIMEOUT_S)


def attach(
    name: str | os.PathLike[str], timeout: float | None = ATTACH_TIMEOUT_S, *, token: str | None = None
) -> Store:
    """Returns the store of this name, waiting for it to appear.

    Args:
        token: the `token` of a store that listens. The name is then its `address`.
    """
    if isinstance(timeout, str):  # It is not repeated, since it is likely to be a token.
        raise BadInput("attach's second argument is a timeout in seconds; a token is given as `token=`")
    place = Place(directory_of(name)) if token is None else Place(None, Entrance.checked(name, token))
    try:
        return _open(Lifetime(place), math.inf if timeout is None else _checks.seconds("a timeout", timeout))
    except Timeout as error:
        if token is None and host_and_port(name) is not None:
            raise Timeout(f"{error}. If {name} is its address, give its `token` too") from None
        raise


def _open(lifetime: Lifetime, timeout_s: float) -> Store:
    store = Store(lifetime)
    try:
        lifetime.attach(store, timeout_s)
    except BaseException as error:
        lifetime.close(error)
        raise
    return store
