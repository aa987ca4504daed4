"""A store maps what it uses, and so works under `ulimit -v`."""

import subprocess
import sys

JOB = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (6 << 30, 6 << 30))
import headrace as hr

with hr.create("limited", consumers={"c": hr.Consumer(["text"], 30_000)}, capacity=40_000, memory="2MiB") as store:
    clients = [hr.attach("limited") for _ in range(100)]
    for client in clients:
        client.put({"text": ["early"]})
    texts = [str(number) for number in range(29_900)]
    store.put({"text": texts}, keys=texts)
    print(clients[0].take("c")["text"] == ["early"] * 100 + texts)
    for client in clients:
        client.close()
"""


def test_a_hundred_clients_and_long_calls_fit_in_a_limited_address_space():
    job = subprocess.run([sys.executable, "-c", JOB], capture_output=True, text=True, timeout=120, check=False)
    assert (job.returncode, job.stdout) == (0, "True\n"), job.stderr
