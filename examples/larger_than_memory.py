"""Pools a (day, lat, lon) cube of ten times the memory of the Dask workers that do it.

It finds each place's warmest 30 days of every year. The temperatures are made up chunk by chunk,
as they would be read from Zarr. Needs Dask with distributed: python3 examples/larger_than_memory.py
"""

import argparse
import importlib
import math
import resource
import time
from typing import Any

import numpy
import tilepool

WORKERS, YEAR, MONTH, PLACES = 2, 365, 30, (90, 180)


def seasons(days: Any) -> Any:
    return (10 * numpy.sin(days * (2 * math.pi / YEAR)) + days / YEAR / 50).astype(numpy.float32)


def temperatures(days: Any) -> Any:
    """Each row of latitude is a quarter of a degree warmer than the one before."""
    rows = numpy.arange(PLACES[0], dtype=numpy.float32) / 4
    return numpy.repeat(seasons(days) + rows[:, None], PLACES[1], axis=2)


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=300, help="each worker's memory limit")
    limit = parser.parse_args().megabytes * 10**6
    dask_array, distributed = map(importlib.import_module, ("dask.array", "distributed"))

    years = math.ceil(10 * WORKERS * limit / (YEAR * math.prod(PLACES) * 4))
    days = dask_array.arange(years * YEAR, chunks=YEAR // 5)[:, None, None]
    cube = days.map_blocks(temperatures, chunks=(days.chunks[0], *PLACES), dtype=numpy.float32)
    monthly = tilepool.rolling(cube, MONTH, axis=0, min_count=1)
    warmest = tilepool.block_reduce(monthly, (YEAR, 1, 60), "max")

    cluster = {"n_workers": WORKERS, "threads_per_worker": 1, "memory_limit": limit}
    with distributed.Client(host="127.0.0.1", dashboard_address=None, **cluster) as client:
        start = time.perf_counter()
        result = warmest.compute()
        seconds, peak = time.perf_counter() - start, max(client.run(peak_bytes).values())

    series = seasons(numpy.arange(years * YEAR))
    means = numpy.convolve(series, numpy.ones(MONTH) / MONTH)[: len(series)]
    numpy.testing.assert_allclose(result[:, 4, 0], means.reshape(years, YEAR).max(1) + 1, 1e-5)
    print(f"Pooled {cube.nbytes / 1e9:.1f} GB in {seconds:.0f} s, on {WORKERS} workers", end=" ")
    print(f"with {limit / 1e6:.0f} MB each. The larger peaked at {peak / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
