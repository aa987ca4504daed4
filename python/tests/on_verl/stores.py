import contextlib

import transfer_queue as tq
from omegaconf import OmegaConf

from headrace.transfer_queue import _stand_in
from support import wait_until


def config_of(**settings):
    small = {"memory": "64MiB", "capacity": 4096}
    return OmegaConf.create({"backend": {"storage_backend": "Headrace", "Headrace": small | settings}})


HEADRACE = config_of()
TRANSFER_QUEUE = OmegaConf.create({"backend": {"SimpleStorage": {"num_data_storage_units": 1}}})


@contextlib.contextmanager
def using(config):
    tq.init(config)
    try:
        yield
    finally:
        tq.close()
        await_no_store()


def await_no_store():
    """TransferQueue's `close` returns before its controller has gone."""
    wait_until(lambda: _stand_in.find() is None)
