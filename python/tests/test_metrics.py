import http.client
import os
import re
import signal
import socket

import pytest

import headrace as hr
from support import wait_until


def scrape(port):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request("GET", "/metrics")
        return connection.getresponse().read().decode()
    except ConnectionError:
        return ""
    finally:
        connection.close()


def test_each_host_serves_metrics_until_the_store_closes(create, home, name):
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        port = squatter.getsockname()[1]
        with pytest.raises(hr.Error, match=f"cannot serve metrics at .*:{port}"):
            create(metrics=port)
    with pytest.raises(hr.BadInput, match="evict"):
        create(metrics=port, c=hr.Consumer(["x"], 4, reuse=None))
    assert not any((home / name).iterdir())

    store = create(metrics=port)
    store.put({"x": range(7)})
    seven_put = re.compile(r"^headrace_\w*put\w*(\{.*\})? 7(\.0)?$", re.MULTILINE)
    assert seven_put.search(scrape(port))
    first_host = store.stats()["host_pid"]
    os.kill(first_host, signal.SIGKILL)
    wait_until(lambda: store.stats()["host_pid"] != first_host and seven_put.search(scrape(port)))
    store.close()
    assert scrape(port) == ""


@pytest.mark.parametrize("address", [0, "0", "127.0.0.1:00", True, 1.5, "127.0.0.1:port"])
def test_a_bad_address_is_refused(create, address):
    with pytest.raises(hr.BadInput, match="metrics"):
        create(metrics=address)
