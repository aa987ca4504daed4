"""What the call stack tells of a training loop, which Python gives an iterator no other way to learn."""

import dis
import gc
import inspect
import sys
import traceback
from types import FrameType, TracebackType

# Each frame, by its id, with the instruction that it is running.
Position = set[tuple[int, int]]


def position() -> Position:
    return {(id(frame), frame.f_lasti) for frame in _frames_from(sys._getframe(1))}


def is_asking_again(caller: FrameType | None, asked_at: Position) -> bool:
    """For a generator that is being closed: whether the `for` that asked for its last item is asking for another.

    Then the loop's body has run to its end, and a wrapper such as `islice` has let go of the generator. After a
    `break` or an exception, a generator is closed in just the same way, but from another instruction.
    """
    # A wrapper that is itself a generator is being closed too.
    loop = next((frame for frame in _frames_from(caller) if _instruction_of(frame) != "YIELD_VALUE"), None)
    if loop is None or _instruction_of(loop) != "FOR_ITER" or (id(loop), loop.f_lasti) not in asked_at:
        return False
    # In `for loss in map(step, dataset)`, the step raises from that very instruction.
    return not any(isinstance(each, TracebackType) and each.tb_lasti == loop.f_lasti for each in gc.get_referrers(loop))


def is_interrupted() -> bool:
    """Whether this thread is handling an exception or a signal, and so may be in the middle of a step."""
    return sys.exc_info()[1] is not None or any(map(_is_signal_handler, _frames_from(sys._getframe(1))))


def _is_signal_handler(frame: FrameType) -> bool:
    """Python passes one the frame that it has interrupted."""
    names, rest, _, values = inspect.getargvalues(frame)
    others = values.get(rest or "")
    arguments = [*map(values.get, names), *(others if isinstance(others, tuple) else ())]
    return frame.f_back is not None and any(each is frame.f_back for each in arguments)


def _frames_from(innermost: FrameType | None) -> list[FrameType]:
    return [] if innermost is None else [frame for frame, _ in traceback.walk_stack(innermost)]


def _instruction_of(frame: FrameType) -> str:
    return dis.opname[frame.f_code.co_code[frame.f_lasti]]
