"""Lets the tests in this folder run, on the second node of a cluster that test_verl.py has started."""

import pytest
import ray
import transfer_queue as tq
import verl  # noqa: F401  It loads Headrace's plug-in.

from on_verl.stores import HEADRACE


@pytest.fixture(scope="module")
def job():
    with ray.init():
        yield


@pytest.fixture
def on_headrace(job):
    tq.init(HEADRACE)
    yield
    tq.close()
