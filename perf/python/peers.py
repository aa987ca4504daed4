"""The relay on Headrace and on every peer, taking turns in one run."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import ray_peer
import relay
import transfer_queue_peer
from harness import SHAPES, Result, Shape, judge, note, time_contenders

CHART = Path(__file__).parents[2] / "docs/images/peers.svg"


def run(shapes: list[Shape]) -> Iterator[Result]:
    peers = {
        "TorchRL": relay.torchrl,
        "Redis": relay.redis,
        "Ray": ray_peer.relay,
        "TransferQueue": transfer_queue_peer.relay,
    }
    has_redis = shutil.which("redis-server") is not None
    if not has_redis:
        note("redis-server is not installed: Redis is skipped")
        del peers["Redis"]
    times = {}
    with ray_peer.node(), transfer_queue_peer.server():
        for shape in shapes:
            micros = times[shape] = time_contenders({"Headrace": relay.headrace, **peers}, shape)
            target = 1 if shape.name in {"tokens", "frames"} else relay.TIMES_THE_FASTEST_PEER
            for peer in peers:
                yield judge(
                    f"peers-{peer.lower()}", shape, micros["Headrace"], micros[peer], target, unit="us", against=peer
                )
    if has_redis and len(shapes) == len(SHAPES):
        import chart  # noqa: PLC0415

        chart.draw(times, CHART)
        note(f"drew {CHART}")
