"""The loop of `_remote_batches`, for asyncio."""

from collections.abc import Awaitable, Callable

from headrace import _batches
from headrace._batch import Batch, give_back
from headrace._remote_batches import Steps
from headrace._tasks import Worker, running_task, team_of
from headrace._transport import _aio
from headrace._transport._attachment import Attachment
from headrace._transport._commands import Wanted


class AsyncBatches(_batches.AsyncBatches):
    def __init__(
        self, take: Callable[[], Awaitable[Batch | None]], attachment: Attachment, consumer: str, wanted: Wanted
    ) -> None:
        async def take_next() -> Batch | None:
            steps.end()
            batch = None
            try:
                if steps.is_fetching:
                    batch = await _aio.run(attachment, team, lambda _: steps.claim(), undo=give_back)
                batch = batch or await take()
                steps.begin(batch)
                team.note(steps, Worker(running_task()), wanted.partition)
            except BaseException:
                steps.close()
                give_back(batch)
                raise
            return batch

        team = team_of(attachment, consumer, wanted.rank, wanted.replica)
        self._steps = steps = Steps(attachment, wanted)
        super().__init__(take_next)

    async def aclose(self) -> None:
        self._steps.close()
        await super().aclose()

    def __del__(self) -> None:
        self._steps.close()
        super().__del__()
