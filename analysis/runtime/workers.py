"""Where jobs run: in this process, on this machine's cores, or on a Dask cluster."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from jettopics.reconstruction.errors import InputError
from jettopics.reconstruction.info import source_digest
from jettopics.reconstruction.processes import CRASH, process_pool, worker_count

from .progress import Bar


@dataclass(frozen=True)
class Workers:
    """An executor, and how many jobs it can run at once just now.

    Attributes:
        can_analyse: Whether all workers have this machine's code, and these files of it.
    """

    executor: Executor
    capacity: Callable[[], int]
    can_analyse: Callable[[Sequence[Path]], bool] = lambda _: True

    def run(self, jobs: Sequence[Callable[[], Any]], bar: Bar) -> list[Any]:
        """What each job returns. A single one runs here, which spares the start of a worker."""
        futures = []
        for job in jobs:
            futures.append(
                (self.executor if len(jobs) > 1 else _InProcess()).submit(_as_here, job, Path.cwd())
            )
            futures[-1].add_done_callback(lambda _: bar.advance())
        for future in as_completed(futures):
            future.result()
        return [future.result() for future in futures]


def _as_here(job: Callable[[], Any], folder: Path) -> Any:
    """Relative paths and rounding must mean the same on every worker."""
    # Workers that only generate need no shared disk.
    if folder.is_dir():
        os.chdir(folder)
    with threadpool_limits(1):
        return job()


def _surroundings(folder: Path, files: Sequence[Path]) -> tuple[Any, ...]:
    sizes = [path.stat().st_size if path.is_file() else None for path in files]
    return folder.is_dir(), sizes, source_digest("reconstruction", "topics", "analysis")


class _InProcess(Executor):
    def submit(self, job: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        done: Future[Any] = Future()
        done.set_result(job(*args, **kwargs))
        return done


@contextmanager
def local_workers(wanted: int | Workers | None) -> Iterator[Workers]:
    """That many workers, by default one per core; a single one is this process. Running ones are used on."""
    if isinstance(wanted, Workers):
        yield wanted
    elif (count := worker_count(wanted)) == 1:
        with threadpool_limits(1):
            yield Workers(_InProcess(), lambda: 1)
    else:
        with process_pool(count) as pool:
            yield Workers(pool, lambda: count)


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    """The workers of a Dask scheduler. Dask gives the jobs of a lost worker to another."""
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError('a scheduler needs Dask: in the checkout, run pip install ".[cluster]"') from error
    try:
        client = Client(address, set_as_default=False)
    except OSError as error:
        raise ConnectionError(f"{address}: no Dask scheduler answers there ({error})") from error

    def can_analyse(files: Sequence[Path]) -> bool:
        asked = Path.cwd(), [path.absolute() for path in files]
        theirs, ours = client.run(_surroundings, *asked, on_error="return").values(), _surroundings(*asked)
        return bool(theirs) and all(answer == ours for answer in theirs)

    with client:
        try:
            # One job waits, so that a cluster that grows on demand sees a demand.
            yield Workers(
                client.get_executor(pure=False), lambda: sum(client.nthreads().values()) + 1, can_analyse
            )
        except KilledWorker as error:
            raise ChildProcessError(CRASH) from error
