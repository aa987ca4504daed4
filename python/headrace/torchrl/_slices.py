"""TorchRL's slice samplers. A slice is a window of steps, which begins at the step that the store draws.

A step too near its trajectory's end begins no whole slice. Once it has been drawn, it is given priority 0 and another
is drawn in its place. So draws are always by priority, and under `SliceSampler` all other steps have the same.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tensordict import TensorDict, TensorDictBase
from tensordict.utils import _unravel_key_to_tuple
from torchrl import data

from headrace._buffers._layout import OBJECTS
from headrace._buffers._ring import Drawing
from headrace._errors import BadInput
from headrace.torchrl._samplers import REDUCTIONS, Draws, Info, PrioritizedSampler
from headrace.torchrl._storage import STEP_IN_SLICE, StoreStorage
from headrace.torchrl._tree import INDEX, RECORD

_USUAL_TRAJECTORY_KEYS = ("collector", "traj_ids"), "episode"


class SliceSampler(Draws, data.SliceSampler):  # type: ignore[misc]
    # The trajectory of each environment's latest step.
    _left_off: torch.Tensor | None = None
    _length: int | None = None

    def drawing(self, batch_size: int | None) -> Drawing:
        if not self.strict_length or any(self.span) or self.fragmented or "static-stop-and-length" in self._cache:
            raise BadInput(
                "a store draws whole slices of the trajectories that are written to it: leave out `strict_length=False`"
                ", `span`, `fragmented`, `ends` and `trajectories`"
            )
        drawing: Drawing = {"select": "priority", "reuse": None, "alpha": float(getattr(self, "_alpha", 1))}
        if batch_size is None and self.slice_len is None:
            return drawing
        length = self.slice_len or self._adjusted_batch_size(batch_size)[0]
        if self._length not in (None, length):
            raise BadInput(
                f"this buffer's slices have {self._length} steps, and a batch of {batch_size} needs {length}"
            )
        self._length = length
        return drawing | {"window": (0, length - 1)}

    def put(self, storage: StoreStorage, rows: TensorDictBase, environments: int) -> NDArray[np.int64]:
        if rows.ndim > 1:
            raise BadInput("slices are of single steps: write `data.reshape(-1)`, or give a storage with `ndim=2`")
        columns = storage.pack(rows)
        trajectories, is_last = (each.reshape(-1, environments) for each in self._marks_of(rows))
        is_last[:-1] |= trajectories[1:] != trajectories[:-1]
        earlier = self._left_off
        is_new = None if earlier is None or len(earlier) != environments else (earlier != trajectories[0]).numpy()
        ids = storage.ring.put_steps(columns, is_last.numpy(), is_new)
        self._left_off = trajectories[-1].clone()
        return ids

    def draw(self, storage: StoreStorage, batch_size: int) -> tuple[TensorDict, Info]:
        (length, wanted), drawing = self._adjusted_batch_size(batch_size), self.drawing(batch_size)
        parts, infos, barred = [], [], set[int]()
        while wanted > 0:
            part, info = self._draw_whole(storage, wanted, drawing, barred)
            parts.append(part)
            infos.append(info)
            wanted -= len(part)
        slices = parts[0] if len(parts) == 1 else torch.cat(parts)
        info = {key: torch.cat([each[key] for each in infos])[:, None].expand(-1, length) for key in infos[0]}
        info |= self._edges_of(slices)
        if self.output_layout == "batch_time":
            return self._set_sample_names(slices), info
        return slices.flatten(0, 1), {key: value.flatten(0, 1) for key, value in info.items()}

    def can_sample(self, storage: StoreStorage, batch_size: int) -> bool:
        try:
            self.draw(storage, batch_size)
        except RuntimeError:
            return False
        return True

    def _draw_whole(
        self, storage: StoreStorage, count: int, drawing: Drawing, barred: set[int]
    ) -> tuple[TensorDict, Info]:
        """The whole slices among so many draws. It adds the others to `barred`."""
        length = drawing["window"][1] + 1
        none_is_whole = RuntimeError(f"Did not find a single trajectory with sufficient length ({length} steps).")
        batch = storage.ring.draw(count, drawing)
        if batch is None:
            raise none_is_whole
        with batch:
            is_whole = batch.present(RECORD)[:, -1]
            # A step of priority 0 comes only when all have that.
            if barred.intersection(cut := batch.ids[~is_whole].tolist()):
                raise none_is_whole
            barred.update(cut)
            rows, tree = np.flatnonzero(is_whole), storage.tree
            objects = [batch[OBJECTS][row] for row in rows] if tree.has_objects else None
            index = batch.ids[rows, None] + storage.max_size + STEP_IN_SLICE * np.arange(length)
            slices = tree.build(tree.record.unpack(batch[RECORD][rows]), objects, index, storage.device)
            info = {key: value[rows] for key, value in self._info_of(batch).items()}
            storage.ring.prioritize(batch.ids[~is_whole], np.zeros(count - len(rows)))
        return slices, info

    def _marks_of(self, rows: TensorDictBase) -> tuple[torch.Tensor, torch.Tensor]:
        """Each row's trajectory, and whether it is known to be its last."""
        keys = _USUAL_TRAJECTORY_KEYS if self._traj_key_auto else [self.traj_key] * self._fetch_traj
        named = [value for key in keys if (value := rows.get(key, None)) is not None]
        ends = [value for key in self.end_keys or [self.end_key] if (value := rows.get(key, None)) is not None]
        if not named and not (ends and (self._traj_key_auto or not keys)):
            wanted = self.traj_key or self.end_keys or self.end_key
            raise BadInput(f"slices need to know where trajectories end, and this write has no key {wanted!r}")
        is_last = torch.zeros(len(rows), dtype=torch.bool)
        if named:
            return named[0].reshape(len(rows)).cpu(), is_last
        for end in ends:
            is_last |= end.reshape(len(rows)).cpu().bool()
        return torch.zeros(len(rows), dtype=torch.int64), is_last

    def _edges_of(self, slices: TensorDict) -> Info:
        """What TorchRL's own sampler marks at each slice's first and last step."""
        is_last = torch.zeros(*slices.shape, 1, dtype=torch.bool, device=slices[INDEX].device)
        is_last[:, -1] = True
        edges: Info = {}
        if self.output_layout == "batch_time":
            edges[self.slice_end_key] = is_last
        elif self.truncated_key is not None:
            *above, _ = _unravel_key_to_tuple(self.truncated_key)
            done, terminated = (*above, "done"), (*above, "terminated")
            edges[self.truncated_key] = is_last
            edges[done] = slices.get(done, is_last) | is_last
            edges[terminated] = slices.get(terminated, torch.zeros_like(is_last))
        if self.init_key is not None and (is_init := slices.get(self.init_key, None)) is not None:
            is_init[:, 0] = True
            edges[self.init_key] = is_init
        return edges


class PrioritizedSliceSampler(SliceSampler, PrioritizedSampler, data.PrioritizedSliceSampler):  # type: ignore[misc]
    """A slice's priority is its first step's. An update reduces the priorities of all its steps to that one."""

    def update_priority(self, index: Any, priority: Any, *, storage: StoreStorage) -> None:
        indices, values = self._as_arrays(index, priority)
        if values.size > 1 and values.size % max(1, len(indices)) == 0 and (indices >= STEP_IN_SLICE).any():
            steps, places = np.unique(indices[indices >= 0], return_index=True)
            values = values.reshape(len(indices), -1)[indices >= 0][places]
            index = np.unique(firsts := steps % STEP_IN_SLICE)
            priority = np.array([REDUCTIONS[self.reduction](values[firsts == first]) for first in index])
        else:
            index = np.where(indices >= 0, indices % STEP_IN_SLICE, indices)
        super().update_priority(index, priority, storage=storage)
