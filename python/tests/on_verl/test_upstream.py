"""TransferQueue's own end-to-end tests, from its installed package, with its controller's fixtures replaced."""

import pytest
import ray
import transfer_queue as tq
from tests.e2e import test_checkpoint_e2e, test_kv_interface_e2e

from on_verl.stores import HEADRACE, using

# The tests that need a private part, by that part. Every other test must pass.
PRIVATE = {
    "the controller's get_partition_snapshot": {
        "test_kv_put_single_sample_with_fields_and_tag",
        "test_kv_put_update_tag_only",
        "test_kv_put_partial_update",
        "test_kv_batch_put_multiple_samples",
        "test_kv_batch_put_partial_update",
        "test_kv_clear_single_key",
        "test_kv_clear_idempotent",
        "test_field_expansion_across_samples",
    },
    "the controller's clear_partition": {
        "test_controller_metadata",
        "test_multiple_partitions",
        "test_non_tensor_fields",
        "test_nested_tensor_fields",
        "test_both_restored_after_load",
    },
    "the client's get_meta, which is for streams": {"test_kv_clear_does_not_leak_reused_index_across_partitions"},
    "the files of its own checkpoints": {
        "test_tensor_fields",
        "test_storage_saved_is_true",
        "test_load_raises_on_storage_unit_count_mismatch",
    },
    "the variable _TQ_CONTROLLER": {"test_save_raises_if_not_initialized", "test_load_raises_if_not_initialized"},
    "a mock of its client's save_storage_checkpoint": {"test_no_partial_state_on_failed_save"},
}

for module in (test_kv_interface_e2e, test_checkpoint_e2e):
    globals().update({name: value for name, value in vars(module).items() if name.startswith("Test")})
tq_api = test_kv_interface_e2e.tq_api
checkpoint_dir = test_checkpoint_e2e.checkpoint_dir


@pytest.fixture(scope="module")
def tq_system():
    """Their workers import no verl, so each is patched as it starts."""
    with ray.init(runtime_env={"worker_process_setup_hook": "headrace.transfer_queue.install"}), using(HEADRACE):
        yield


@pytest.fixture
def controller():
    return None


@pytest.fixture(autouse=True)
def only_public_calls(request, tq_system):
    for part, tests in PRIVATE.items():
        if request.node.originalname in tests:
            pytest.skip(f"it needs {part}")
    yield
    for partition in tq.kv_list():
        tq.get_client()._table.store.clear(partition)
