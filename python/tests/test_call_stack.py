"""What is read from frames and bytecode, which change with each Python. test_wheel.py runs these on others too."""

import itertools
import signal
import subprocess
import sys

import pytest

from headrace import _call_stack


def source(verdicts):
    """As a `Dataset` does, it asks whether the loop that closes it has finished with the last item."""
    while True:
        asked_at = _call_stack.position()
        try:
            yield 0
        except GeneratorExit:
            verdicts.append(_call_stack.is_asking_again(sys._getframe().f_back, asked_at))
            raise


def relayed(items):
    for item in items:  # noqa: UP028
        yield item


def delegated(items):
    yield from items


def guarded(items):
    """As tqdm does."""
    try:
        for item in items:  # noqa: UP028
            yield item
    finally:
        items = None


def twice_relayed(items):
    return relayed(relayed(items))


class Loader:
    def __init__(self, items):
        self.items = items

    def __iter__(self):
        return self

    def __next__(self):
        return next(self.items)


def fail(_):
    raise OverflowError


def finishes(start):
    for _ in itertools.islice(start(), 2):
        pass


def finishes_a_comprehension(start):
    return [item for item in itertools.islice(start(), 2)]  # noqa: C416


def finishes_under_a_wrapper(start):
    """As with a progress bar that is turned off."""
    for _ in delegated(itertools.islice(start(), 1)):
        pass


def finishes_a_long_body(start):
    """Its jump needs an argument of more than a byte."""
    loop = "for _ in itertools.islice(start(), 2):\n" + "    start.__name__\n" * 300
    exec(loop, {"itertools": itertools, "start": start})


def breaks(start):
    for _ in itertools.islice(start(), 2):
        break


def returns(start):
    for _ in itertools.islice(start(), 2):
        return


def raises(start):
    for item in itertools.islice(start(), 2):
        fail(item)


def raises_in_a_map(start):
    for _ in map(fail, start()):
        pass


def raises_in_an_inner_loop(start):
    for item in start():
        for _ in map(fail, [item]):
            pass


def raises_under_a_wrapper(start):
    def losses():
        yield from map(fail, start())

    for _ in losses():
        pass


def breaks_in_a_wrapper(start):
    def first_only():
        for number, item in enumerate(start()):
            if number == 1:
                break
            yield item

    for _ in first_only():
        pass


def peeks(start):
    next(start())


def lets_go_in_another_loop(start):
    kept = [start()]
    next(kept[0])
    for _ in iter(kept.clear, None):
        pass


FINISHING = [finishes, finishes_a_comprehension, finishes_under_a_wrapper, finishes_a_long_body]
LEAVING = [breaks, returns, raises, raises_in_a_map, raises_in_an_inner_loop, peeks, lets_go_in_another_loop]
LEAVING += [raises_under_a_wrapper, breaks_in_a_wrapper]


@pytest.mark.parametrize("wrap", [iter, Loader, relayed, delegated, guarded, twice_relayed])
@pytest.mark.parametrize("loop", FINISHING + LEAVING)
def test_only_a_loop_that_asks_for_more_has_finished_its_item(loop, wrap):
    verdicts = []
    # Often enough for the interpreter to specialise the instructions.
    for _ in range(20):
        try:  # noqa: SIM105
            loop(lambda: wrap(source(verdicts)))
        except OverflowError:
            pass
    assert verdicts == [loop in FINISHING] * 20


def test_handlers_of_signals_and_exceptions_are_interruptions():
    seen = []

    def look():
        seen.append(_call_stack.is_interrupted())

    earlier = signal.getsignal(signal.SIGUSR1)
    for handler in (lambda _number, _frame: look(), lambda *_: look()):
        signal.signal(signal.SIGUSR1, handler)
        signal.raise_signal(signal.SIGUSR1)
    signal.signal(signal.SIGUSR1, earlier)
    try:
        fail(0)
    except OverflowError:
        look()
    look()
    assert seen == [True, True, True, False]


@pytest.mark.parametrize(
    ("program", "heard"),
    [
        ("pass", ""),
        ("sys.exit(0)", ""),
        ("sys.exit(3)", "SystemExit"),
        ("try: sys.exit(3)\nfinally: pass", "SystemExit"),
        ("try: sys.exit(3)\nexcept SystemExit: pass", ""),
        ("1 / 0", "ZeroDivisionError"),
        ("get_context('fork').Process(target=sys.exit, args=[3]).start()", "SystemExit"),
    ],
)
def test_a_process_knows_that_it_is_ending_in_failure(program, heard):
    prelude = (
        "import sys; from multiprocessing import get_context; from headrace import _exits\n"
        "_exits.listeners.append(lambda error: print(type(error).__name__))\n"
    )
    ended = subprocess.run([sys.executable, "-c", prelude + program], capture_output=True, text=True, check=False)
    assert ended.stdout.strip() == heard, ended.stderr
