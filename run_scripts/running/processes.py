"""Shares work between the processes that `accelerate launch` starts. Only the first needs the files."""

import os
from collections.abc import Callable
from datetime import timedelta
from typing import Any, Self

# The others wait while the first reads a large input through, or goes over what an earlier run saved.
PATIENCE = timedelta(days=1)


class Processes:
    """The first process calls `share` as often as it likes, while each of the others is in `serve`."""

    def __init__(self) -> None:
        self.count, self.index, self._local_index = 1, 0, 0
        self.used = 1  # The most that have worked at once.
        if int(os.environ.get("WORLD_SIZE", "1")) > 1:
            from accelerate import PartialState

            # Only Python objects pass between them, so they talk through the CPUs, whatever they compute on.
            self._state = state = PartialState(cpu=True, timeout=PATIENCE)
            self.count, self.index, self._local_index = (
                state.num_processes,
                state.process_index,
                state.local_process_index,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        # After an error the others may be anywhere, and the launcher stops them.
        if self.count > 1 and error is None:
            if self.index == 0:
                self._broadcast(None)
            self._state.wait_for_everyone()
            self._state.destroy_process_group()

    def device(self, name: str | None) -> str | None:
        """`--device` for this process: each takes its own accelerator, unless one is named by number."""
        if self.count == 1:
            return name
        from run_scripts.options.devices import process_device

        return str(process_device(name, self._local_index))

    def share(self, work: Callable[[Any], Any], tasks: list[Any]) -> list[Any]:
        """What `work` gives for each task, in order. There is at most one task for each process."""
        done = list(map(work, tasks)) if self.count == 1 else self._do(work, self._broadcast(tasks))
        self.used = max(self.used, len(done))
        return done

    def serve(self, work: Callable[[Any], Any]) -> None:
        while (tasks := self._broadcast(None)) is not None:
            self._do(work, tasks)

    def _do(self, work: Callable[[Any], Any], tasks: list[Any]) -> list[Any]:
        from accelerate.utils import gather_object

        return gather_object([work(task) for task in tasks[self.index : self.index + 1]])

    def _broadcast(self, tasks: list[Any] | None) -> Any:
        from accelerate.utils import broadcast_object_list

        return broadcast_object_list([tasks])[0]
