"""A pool of worker processes on this machine."""

from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager

from .errors import InputError

# Workers of a killed run end by themselves after this long without a job.
IDLE_SECONDS = 60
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
    pool = loky.ProcessPoolExecutor(count, timeout=IDLE_SECONDS, env=threads)
    try:
        yield pool
    except BrokenExecutor as error:
        raise ChildProcessError(CRASH) from error
    finally:
        pool.shutdown(kill_workers=True)
