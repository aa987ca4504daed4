"""Copies to a GPU, with none there: `fake_gpu` stands in for PyTorch's CUDA calls, and the double for the driver."""

import os
import signal
import subprocess
import textwrap

import pytest

import headrace as hr
from support import ROOT, counters

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="test_torch.py covers a real GPU")

PRELUDE = """
import torch, fake_gpu as gpu
from headrace.torch import Dataset
from support import in_thread, wait_until
store = hr.attach(name)
"""


@pytest.fixture(scope="module")
def double(tmp_path_factory):
    library, source = tmp_path_factory.mktemp("double") / "libcuda.so.1", ROOT / "gpu/src/test/c/libcuda.c"
    command = ["cc", "-shared", "-fPIC", "-pthread", "-Wl,-soname,libcuda.so.1", "-o", library, source]
    subprocess.run(command, check=True)
    return library


@pytest.fixture
def trainer(script, double):
    """Runs the source with the fake GPU, and then requires that closing the store leaves the driver clean."""
    ending = "store.close()\nprint('faults and leaks:', gpu.counter('faults').value, gpu.leftovers())"
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(ROOT / "python/tests")]))
    environment = os.environ | {"CUDA_DOUBLE": str(double), "PYTHONPATH": path}
    processes = []

    def start(source):
        processes.append(script(PRELUDE + textwrap.dedent(source) + "\n" + ending, env=environment))
        return processes[-1]

    yield start
    for process in processes:
        process.expect("faults and leaks: 0 0")


@pytest.mark.parametrize(
    ("largest", "routes_and_warnings"), [(1 << 40, "staged direct staged 0"), (0, "staged staged staged 1")]
)
def test_a_batch_is_staged_until_the_mapping_is_pinned_or_for_good_with_one_warning(
    create, trainer, largest, routes_and_warnings
):
    create(c=hr.Consumer(["x"], 4), other=hr.Consumer(["between"], 4))

    trainer(f"""
        gpu.counter("largest_registration").value, gpu.counter("stalls_pinning").value = {largest}, 1
        values = torch.arange(24.0).bfloat16().reshape(12, 2)
        for first, end in (0, 4), (4, 8), (8, 9), (9, 12):
            store.put({{"x": values[first:end], "between": np.zeros(end - first)}})
        for expected in values.split(4):
            with store.take("c") as batch:
                assert batch.torch("cuda")["x"].equal(expected)
            if gpu.counter("stalls_pinning").value:
                wait_until(lambda: gpu.counter("stalled").value)
                gpu.counter("stalls_pinning").value = 0
                in_thread(lambda: store._attachment().uploader.pin(1)).result()
        print(*gpu.routes, len(gpu.warnings))
    """).expect(routes_and_warnings)


def test_a_dataset_copies_on_a_side_stream_and_hands_every_tensor_to_the_loops_stream(create, trainer):
    store = create(c=hr.Consumer(["x", "tokens", "grids", "nested"], 2))
    for n in range(3):
        ragged = {"tokens": [[n], [n, n]], "grids": [torch.full((1, 1), n), torch.full((1, 2), n)]}
        store.put({"x": [n, n], "nested": {"y": torch.full((2,), n)}} | ragged)
    store.seal()

    trainer("""
        for n, item in enumerate(Dataset(store, "c", "cuda")):
            assert gpu.use(item["x"]) == gpu.use(item["nested"]["y"]) == [n, n]
            assert gpu.use(item["tokens"].values()) == [n] * 3 and gpu.use(item["tokens"].offsets()) == [0, 1, 3]
            assert gpu.use(item["grids"][1]) == [[n, n]]
            torch.cuda.set_stream(torch.cuda.Stream(gpu.DEVICE))
        print(n, gpu.routes[0], "pageable" in gpu.routes, gpu.counter("default_stream_copies").value)
    """).expect("2 direct False 0")


def test_a_dataset_pins_before_it_takes_and_ctrl_c_meanwhile_leaks_nothing(create, trainer):
    store = create()
    store.put({"x": [1, 2, 3, 4]})
    process = trainer("""
        gpu.counter("stalls_pinning").value = 1
        try:
            in_thread(lambda: (wait_until(lambda: gpu.counter("stalled").value), print("pinning")))
            next(iter(Dataset(store, "c", "cuda")))
        except KeyboardInterrupt:
            print("interrupted")
        gpu.counter("stalls_pinning").value = 0
    """)

    process.expect("pinning")
    assert counters(store)["lent"] == 0
    process.send_signal(signal.SIGINT)
    process.expect("interrupted")


@pytest.mark.parametrize("device", ["cuda", "cuda:1", 0])
def test_with_no_driver_asking_for_a_gpu_gives_one_sentence(create, device):
    store = create()
    store.put({"x": [1, 2, 3, 4]})
    with store.take("c") as batch, pytest.raises(hr.Error, match=r"^no GPU can be used, because [^.]*$"):
        batch.torch(device)
