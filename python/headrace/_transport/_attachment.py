"""One process's use of a store: its route there, and a client for each thread that makes calls."""

import contextlib
import gc
import threading
import weakref
from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

from headrace import _core
from headrace._errors import BadInput, Error, HostLost, Timeout, UpstreamLost
from headrace._layout import Catalog, Command, Limits
from headrace._transport import _commands, _failures
from headrace._transport._background import Errand, Runner
from headrace._transport._description import Description
from headrace._transport._published import Publisher
from headrace._transport._reader import Reader
from headrace._transport._route import Route
from headrace._transport._wire import Decoder
from headrace._transport._writer import Writer
from headrace._values._cuda import Uploader
from headrace._values._spec import Consumer

T = TypeVar("T")

_MOST_FORGOTTEN = 1 << 16


class Stage:
    """A consumer, with what its workers' calls need worked out once."""

    def __init__(self, index: int, consumer: Consumer, field_ids: Mapping[str, int]) -> None:
        self.index = index  # Its number in the lineup.
        self.consumer = consumer
        self.column_of = {name: column for column, name in enumerate((*consumer.inputs, *(consumer.optional or ())))}
        fields = {field_ids[name] for name in (*consumer.inputs, *(consumer.outputs or ()))}
        self.fields_after_ack = sum(1 << field_id for field_id in fields).to_bytes(Limits.FIELDS // 8, "little")
        self.take = _commands.take(index)
        self.take_in_background = _commands.take(index, flags=Command.BACKGROUND)
        # The manifests of batches that have gone back because nothing referred to them.
        self.forgotten: list[bytes] = []
        self.teams: dict[Hashable, Any] = {}
        self._forgotten_before: set[int | None] = set()

    def require_acks(self, consumer: str) -> None:
        """Refuses a take that would let a loop go round for ever. A batch is known by its least id."""
        is_repeat = False
        with contextlib.suppress(IndexError):
            while True:
                ids = _core.ids_in(self.forgotten.pop(), 4)
                least = int(ids.min()) if len(ids) > 0 else None
                is_repeat |= least in self._forgotten_before
                self._forgotten_before.add(least)
        if is_repeat or len(self._forgotten_before) > _MOST_FORGOTTEN:
            self._forgotten_before.clear()
        if is_repeat:
            raise BadInput(
                f"the same samples of {consumer} have come back twice because nothing referred to their batch: "
                "ack or release each batch that you take, or use `with batch:` or `batches`"
            )


class Seat:
    """A thread's use of a connection. When the thread ends, the next new one gets the connection."""

    def __init__(self, connection: _core.Connection, *, is_used: bool) -> None:
        self.connection = connection
        self.is_main = threading.current_thread() is threading.main_thread()
        # For its next take alone.
        self.flags = Command.INHERITS if is_used and not self.is_main else 0


class Attachment:
    """It can be used once it has been admitted."""

    def __init__(self, route: Route) -> None:
        self.route = route
        self.is_remote = route.slab is None
        self.uploader = Uploader(route.slab)
        # A stage that stops because its input was lost has not finished, and its own consumers must hear of it.
        self.has_lost_upstream = False
        self.before_snapshot: list[Callable[[], object]] = []
        # With those that have been removed since, whose workers are still to be told the end.
        self._stages: dict[str, Stage] = {}
        self._is_closed = False
        self._connections: list[_core.Connection] = []
        self._seats: weakref.WeakSet[Seat] = weakref.WeakSet()
        self._has_seated = False
        self._seating = threading.RLock()
        self._this_thread = threading.local()
        self._runners: dict[Hashable, dict[Hashable, Runner]] = {}

    def is_admitted(self, timeout_s: float) -> bool:
        """Waits for the host, which first sees out the clients that have died. If it does not answer, this closes."""
        is_admitted = False
        try:
            with contextlib.suppress(HostLost, Timeout, UpstreamLost):
                serial, rewinds = self.route.word(Catalog.LINEUP), self.route.word(Catalog.REWINDS)
                reply = self._connect().call(_commands.DESCRIBE, timeout_s)
                self._admit(Description(Decoder(reply), serial), rewinds)
                is_admitted = True
        finally:
            if not is_admitted:
                self.close(None)
        return is_admitted

    def seat(self) -> Seat:
        try:
            seat: Seat = self._this_thread.seat
        except AttributeError:
            mine = vars(self._this_thread)
            seat = mine["seat"] = mine["own"] = mine.get("own") or self._find_seat()
            _failures.watch_this_thread(self)
            if not seat.is_main:  # Without its seat, the thread comes here again in a pool's next function.
                _failures.watch_pooled_function(self, then=lambda: vars(self._this_thread).pop("seat", None))
        return seat

    def delegate(self, helper: Seat) -> None:
        """Makes this thread answer for the client of another, which takes batches on its behalf."""
        self.seat()
        vars(self._this_thread).setdefault("helpers", {})[helper.connection] = weakref.ref(helper)

    def on_thread_error(self, error: BaseException) -> None:
        """The client of a thread that has ended stays for the next, and must not pass for this one's replacement."""
        reason = _failures.reason_of(error)
        with contextlib.suppress(Error):
            own = [self.seat().connection]
            with self._seating:
                seats = {seat.connection: seat for seat in self._seats}
            helpers = vars(self._this_thread).pop("helpers", {})
            own += [connection for connection, seat in helpers.items() if seats.get(connection) is seat()]
            if any(connection.holds_batch(None) for connection in own):
                _failures.give_back_batches_in(error, own)
            if reason is None:
                return
            with self._seating:
                seats = {seat.connection: seat for seat in self._seats}
                for connection in self._connections:
                    if connection in own or connection not in seats:
                        _failures.end_work(connection, reason if connection in own else None)
                    else:
                        weakref.finalize(seats[connection], _failures.end_work, connection, None).atexit = False

    def stage(self, consumer: str) -> Stage:
        """It may have been removed since."""
        try:
            return self._stages[consumer]
        except (KeyError, TypeError):
            pass
        return self.current_stage(consumer)

    def current_stage(self, consumer: str) -> Stage:
        names = list(self.consumers())
        if consumer not in names:
            raise BadInput(f"the store has no consumer `{consumer}`; it has [{', '.join(names)}]")
        return self._stages[consumer]

    def consumers(self) -> dict[str, Consumer]:
        """Those that the store has now. It asks the host only if they have changed."""
        if (serial := self.route.word(Catalog.LINEUP)) != self.description.lineup.serial:
            self.description.refresh_lineup(self.seat().connection, serial)
        return self._learn_stages()

    def has_successor(self, consumer: str, ended: Stage) -> bool:
        """Whether the consumer of this name is now another than the one that has just ended."""
        with contextlib.suppress(HostLost):  # The store may be ending too.
            if self.route.word(Catalog.LINEUP) != self.description.lineup.serial and self.route.is_host_alive():
                self.consumers()
        return self._stages[consumer] is not ended

    def stats(self) -> dict[str, Any]:
        self.settle()
        return self.route.stats()

    def collect_batches(self, consumer: str) -> bool:
        """Call before a thread is told the end: a batch that it holds may be garbage. Returns whether any was."""
        forgotten = self.stage(consumer).forgotten
        if self.seat().connection.holds_batch(forgotten):
            gc.collect()
        return bool(forgotten)

    def runner(self, kind: Hashable, lane: Hashable = "") -> Runner:
        """A new lane takes over an idle one's thread, so that lanes can come and go without end."""
        if self._is_closed:
            raise BadInput("the store is closed")
        with self._seating:
            lanes = self._runners.setdefault(kind, {})
            if lane not in lanes:
                idle = next((name for name, runner in lanes.items() if runner.is_idle()), None)
                lanes[lane] = Runner(self.nudge) if idle is None else lanes.pop(idle)
            return lanes[lane]

    def submit_alone(self, work: Callable[[], T]) -> Errand[T]:
        """To a thread that has nothing else to do."""
        with self._seating:
            return self.runner("alone", object()).submit(work)

    def nudge(self) -> None:
        for connection in self._connections:
            connection.nudge()

    def settle(self) -> None:
        for connection in self._connections:
            connection.settle()

    def close(self, reason: str | None) -> None:
        self._is_closed = True
        for connection in self._connections:
            connection.stop()
        for lanes in self._runners.values():
            for runner in lanes.values():
                runner.close()
        self._runners.clear()
        self.uploader.close()
        self.route.close()
        for connection in self._connections:
            connection.hang_up(reason or ("its own upstream was lost" if self.has_lost_upstream else None))

    def _admit(self, description: Description, rewinds: int) -> None:
        _failures.watch_this_thread(self)
        self.description = description
        self.reader = Reader()
        self.writer = Writer(description)
        self.publisher = Publisher(rewinds)
        self._learn_stages()

    def _learn_stages(self) -> dict[str, Consumer]:
        with self._seating:
            _, spec, numbers = self.description.lineup
            for name, number in numbers.items():
                if name not in self._stages or self._stages[name].index != number:
                    self._stages[name] = Stage(number, spec["consumers"][name], self.description.ids)
            return dict(spec["consumers"])

    def _find_seat(self) -> Seat:
        with self._seating:
            taken = {seat.connection for seat in self._seats}
            # A batch that an ended thread handed on would pass for the new thread's own, which is not waited for.
            spare = next((each for each in self._connections if each not in taken and not each.holds_batch(None)), None)
            if spare is None and (self._is_closed or self.route.is_removed()):
                spare = self._connections[0]  # Any can tell the thread how the store ended.
            seat = Seat(spare or self._connect(), is_used=spare is not None and self._has_seated)
            self._has_seated = True
            self._seats.add(seat)
            return seat

    def _connect(self) -> _core.Connection:
        connection = self.route.connect()
        self._connections.append(connection)
        if self._is_closed:
            connection.stop()
            connection.hang_up(None)
        return connection
