"""What the call stack tells of a training loop, which Python gives an iterator no other way to learn."""

import dis
import gc
import inspect
import sys
import traceback
from types import FrameType, TracebackType

# Each frame, by its id, with the instruction that it is running.
Position = dict[int, int]


def position() -> Position:
    return {id(frame): frame.f_lasti for frame in _frames_from(sys._getframe(1))}


def is_asking_again(caller: FrameType | None, asked_at: Position) -> bool:
    """For a generator that is being closed: whether the `for` that asked for its last item is asking for another.

    Then the loop's body has run to its end, and a wrapper such as `islice` has let go of the generator. After a
    `break` or an exception, a generator is closed in just the same way, but from another instruction.
    """
    closing = _frames_handling_a_close()
    for frame in _frames_from(caller):
        running = _instruction_at(frame, frame.f_lasti)
        if running.opname == "YIELD_VALUE" or frame in closing:  # A wrapper that is a generator is being closed too.
            continue
        if id(frame) not in asked_at or _instruction_at(frame, asked_at[id(frame)]) != running or _is_raising(frame):
            return False
        if running.opname not in {"SEND", "YIELD_FROM"}:  # A `yield from` only passes on what its own caller asks.
            return running.opname == "FOR_ITER"
    return False


def is_interrupted() -> bool:
    """Whether this thread is handling an exception or a signal, and so may be in the middle of a step."""
    return sys.exc_info()[1] is not None or any(map(_is_signal_handler, _frames_from(sys._getframe(1))))


def _frames_handling_a_close() -> list[FrameType]:
    frames, handled = [], sys.exc_info()[1]
    while isinstance(handled, GeneratorExit):
        frames += [frame for frame, _ in traceback.walk_tb(handled.__traceback__)]
        handled = handled.__context__
    return frames


def _is_raising(frame: FrameType) -> bool:
    """In `for loss in map(step, dataset)`, the step raises from the very instruction that asks."""
    return any(isinstance(each, TracebackType) and each.tb_lasti == frame.f_lasti for each in gc.get_referrers(frame))


def _is_signal_handler(frame: FrameType) -> bool:
    """Python passes one the frame that it has interrupted."""
    names, rest, _, values = inspect.getargvalues(frame)
    others = values.get(rest or "")
    arguments = [*map(values.get, names), *(others if isinstance(others, tuple) else ())]
    return frame.f_back is not None and any(each is frame.f_back for each in arguments)


def _frames_from(innermost: FrameType | None) -> list[FrameType]:
    return [] if innermost is None else [frame for frame, _ in traceback.walk_stack(innermost)]


def _instruction_at(frame: FrameType, offset: int) -> dis.Instruction:
    """Python 3.10 may point at an instruction's prefix, and 3.12 at the cache that follows it."""
    code = list(dis.get_instructions(frame.f_code))
    start = max((each.offset for each in code if each.offset <= offset), default=0)
    return next((each for each in code if each.offset >= start and each.opname != "EXTENDED_ARG"), code[-1])
