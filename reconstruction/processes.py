"""A pool of worker processes on this machine."""

import gc
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from itertools import islice

from .errors import InputError

# Workers of a killed run end by themselves after this long without a job.
IDLE_SECONDS = 60
# A job of so few items is not worth the start of a worker.
ITEMS_ALONE = 4
CRASH = (
    "a worker process died, perhaps for lack of memory; no file is damaged, and the command can be repeated"
)


def worker_count(wanted: int | None) -> int:
    """`wanted`, or by default the cores that this process may use."""
    import loky

    if wanted is not None and wanted < 1:
        raise InputError(f"workers must be at least 1, not {wanted}")
    return wanted or loky.cpu_count()


@contextmanager
def process_pool(count: int) -> Iterator[Executor]:
    """Processes with one thread each, so that rounding is the same in all. Leaving the block stops their jobs."""
    # Unlike the standard library's, loky's workers do not rerun the user's script, and take their lambdas.
    import loky

    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    # The usual search for garbage would take a sixth of all imports and drawing.
    pool = loky.ProcessPoolExecutor(
        count, timeout=IDLE_SECONDS, env=threads, initializer=gc.set_threshold, initargs=(100_000,)
    )
    try:
        yield pool
    except BrokenExecutor as error:
        raise ChildProcessError(CRASH) from error
    finally:
        pool.shutdown(kill_workers=True)


def shared_map[Item, Made](
    pool: Executor, workers: int, function: Callable[[Item], Made], items: Iterable[Item]
) -> Iterator[Made]:
    """`map`, in order and with few items in memory. This process does the work until a worker has started."""
    items = iter(items)
    yield from map(function, islice(items, ITEMS_ALONE))
    waiting: deque[Future[Made]] = deque()
    started = None
    for item in items:
        # Receiving the function makes a worker import it.
        started = started or pool.submit(callable, function)
        if not started.done():
            yield function(item)
            continue
        waiting.append(pool.submit(function, item))
        if len(waiting) > 2 * workers:
            yield waiting.popleft().result()
    yield from (future.result() for future in waiting)
