"""Progress bars and remarks on the terminal's error stream."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress as rich
from rich.console import Console

# Without a terminal, as in a batch job's log, there is a line this often in place of the bars.
LOG_SECONDS = 20


class Bar:
    def __init__(self, bars: rich.Progress, title: str, total: int, changed: Callable[[], None]) -> None:
        self._bars, self._total, self._done, self._changed = bars, total, 0, changed
        self._task = bars.add_task(title, total=total)

    @property
    def share(self) -> float:
        return self._done / self._total

    def advance(self, steps: int = 1) -> None:
        self._done = min(self._done + steps, self._total)
        self._bars.update(self._task, completed=self._done)
        self._changed()

    def skip(self, steps: int) -> None:
        """Advance by work that an earlier run did, which says nothing of the speed."""
        self._bars.reset(self._task, completed=min(self._done + steps, self._total))
        self.advance(steps)


class Progress:
    def __init__(self, bars: rich.Progress) -> None:
        self._bars, self._logged = bars, time.monotonic()

    def bar(self, title: str, total: int) -> Bar:
        return Bar(self._bars, title, total, self._log)

    def _log(self) -> None:
        if self._bars.console.is_interactive or time.monotonic() - self._logged < LOG_SECONDS:
            return
        self._logged = time.monotonic()
        counts = (
            f"{task.description} {task.completed:,.0f} of {task.total:,.0f}" for task in self._bars.tasks
        )
        self.say(f"{time.strftime('%H:%M:%S')}  {'; '.join(counts)}")

    def say(self, remark: str) -> None:
        self._bars.console.print(remark, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def progress_display(shown: bool) -> Iterator[Progress]:
    """Bars with the time left, or the same interface in silence."""
    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TimeRemainingColumn(elapsed_when_finished=True),
    )
    # In a notebook rich would ask for ipywidgets; its plain text works there too.
    console = Console(stderr=True, quiet=not shown, force_jupyter=False)
    with rich.Progress(
        *columns, console=console, speed_estimate_period=600, refresh_per_second=2, disable=not shown
    ) as bars:
        yield Progress(bars)


def remark(text: str, *, shown: bool) -> None:
    """A line outside any display of bars."""
    with progress_display(shown) as display:
        display.say(text)
