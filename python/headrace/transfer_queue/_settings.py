"""Makes the store that a TransferQueue config asks for."""

import itertools
import shutil
import socket
from typing import Any

import headrace as hr
from headrace._transport._entrance import host_and_port
from headrace._transport._files import directory_of
from headrace.ray._keeper import on_this_node
from headrace.transfer_queue._stand_in import Opened

_NAME = "transfer-queue"
_OPTIONS = ("memory", "capacity", "listen", "tls")
_CAPACITY = 250_000
_MOST_DEFAULT_MEMORY_BYTES = 16 << 30

HOW_TO_RAISE = (
    "In verl, set +transfer_queue.backend.Headrace.memory=64GiB, or .capacity for the number of keys; "
    "in TransferQueue's config they are under backend.Headrace"
)


def asks_for_headrace(conf: Any) -> bool:
    return str(_section(conf, "backend").get("storage_backend")).lower() == "headrace"


def create(conf: Any) -> Opened:
    options: dict[str, Any] = {"capacity": _CAPACITY, "memory": _default_memory_bytes(), "listen": None}
    options |= _options_in(conf)
    options["listen"] = on_this_node(options["listen"])
    metrics = _section(conf, "metrics")
    endpoint = _with_port(on_this_node(metrics.get("port"))) if metrics.get("enabled") else None
    # Names are used again, so that what a killed job has left in memory is replaced and does not pile up.
    for number in itertools.count(1):
        name = _NAME if number == 1 else f"{_NAME}-{number}"
        try:
            store = hr.create(name, consumers={}, retain=["*"], replace=True, metrics=endpoint, **options)
            break
        except hr.BadInput as error:
            if "is live" not in str(error):
                raise
    return Opened(store, endpoint)


def _section(conf: Any, name: str) -> Any:
    return (conf or {}).get(name) or {}


def _options_in(conf: Any) -> dict[str, Any]:
    backend = _section(conf, "backend")
    given = {key: value for name in backend if name.lower() == "headrace" for key, value in backend[name].items()}
    if unknown := given.keys() - _OPTIONS:
        raise hr.BadInput(f"backend.Headrace has no setting {sorted(unknown)}; it has {list(_OPTIONS)}")
    return {key: value for key, value in given.items() if value is not None}


def _default_memory_bytes() -> int:
    """All of it is reserved at once, and Ray's object store needs the same file system."""
    home = next(path for path in directory_of(_NAME).parents if path.exists())
    return min(_MOST_DEFAULT_MEMORY_BYTES, shutil.disk_usage(home).free // 4)


def _with_port(address: str) -> str:
    """Chooses one in place of 0, since a store does not tell where its metrics are."""
    host, port = host_and_port(address) or (address, 0)
    with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as server:
        return f"{address.rpartition(':')[0]}:{server.getsockname()[1]}"
