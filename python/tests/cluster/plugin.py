"""Connects to the cluster, and makes the `create` fixture give handles to stores on its first node."""

import functools

import pytest
import ray

import headrace as hr
import headrace.ray
from cluster.nodes import FIRST


@pytest.fixture(scope="session", autouse=True)
def cluster():
    ray.init()
    yield
    ray.shutdown()


@pytest.fixture(autouse=True)
def stores_on_the_first_node(monkeypatch):
    monkeypatch.setattr(hr, "create", functools.partial(headrace.ray.create, **FIRST))
