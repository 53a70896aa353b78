"""Time uflviz beside its peers: `./run benchmark [JOB ...]`.

A job is a function `job_NAME` in a file of this folder, which yields `harness.Result`s.
"""

import argparse
import importlib
import os
import platform
import re
import warnings
from pathlib import Path

# These hold NumPy to an older kernel. They must go before it loads.
for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)

# Found in the text, so that a job's peer is imported only if that job is run.
JOBS = {
    name.replace("_", "-"): (path.stem, f"job_{name}")
    for path in sorted(Path(__file__).parent.glob("*.py"))
    for name in re.findall(r"^def job_(\w+)", path.read_text(encoding="utf-8"), re.MULTILINE)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=", ".join(JOBS))
    chosen = parser.parse_args().jobs or [name for name in JOBS if not name.endswith("-long")]
    if unknown := set(chosen) - set(JOBS):
        parser.error(f"there is no job {unknown.pop()}")

    warnings.filterwarnings("ignore", "Objective did not converge")  # scikit-learn, for each patch
    import harness
    import threadpoolctl

    kernels = {pool.get("architecture") for pool in threadpoolctl.threadpool_info()} - {None}
    print(
        f"{platform.machine()}, {os.cpu_count()} cores, BLAS kernel {', '.join(kernels)}, ", end=""
    )
    print(f"{harness.product_rate() / 1e9:.0f} GFLOP/s in float32\n")
    print("| job | uflviz | peer | speed-up | share of floor | notes |\n|---|---|---|---|---|---|")
    for name in chosen:
        module, function = JOBS[name]
        for result in getattr(importlib.import_module(module), function)():
            print(result.row(), flush=True)


if __name__ == "__main__":
    main()
