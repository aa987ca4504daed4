"""The tests run on the second node. Each node has processes of its own, and a process id means nothing on the other."""

import os
import signal

import ray

from support import PATIENCE_S

FIRST = {"resources": {"first": 1}, "num_cpus": 0}
SECOND = {"resources": {"second": 1}, "num_cpus": 0}


@ray.remote
def run(work, *arguments):
    return work(*arguments)


@ray.remote
class Worker:
    """A process to do things `inside`."""


def on_first(work, *arguments):
    return ray.get(run.options(**FIRST).remote(work, *arguments), timeout=PATIENCE_S)


def kill_on_first(pid):
    on_first(os.kill, pid, signal.SIGKILL)


def inside(actor, work):
    return ray.get(actor.__ray_call__.remote(work), timeout=PATIENCE_S)


def pid_of(actor):
    return inside(actor, lambda _: os.getpid())


def directory_of(store):
    return store._lifetime.place.directory
