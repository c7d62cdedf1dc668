"""`python -m benchmarks [NAME ...]`: run the named benchmarks, or all, and print Markdown tables."""

import pkgutil
import sys
from importlib import import_module

import benchmarks
from benchmarks.harness import Skip

VERDICTS = {True: "met", False: "MISSED", None: ""}


def main(names: list[str]) -> None:
    modules = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    known = [name.removeprefix("bench_") for name in modules if name.startswith("bench_")]
    if unknown := set(names) - set(known):
        sys.exit(f"Unknown benchmark {', '.join(sorted(unknown))}. Choose from: {', '.join(known)}")
    for name in names or known:
        print(f"\n## {name}\n\n| Work | Measured | Target | |\n|---|---|---|---|", flush=True)
        try:
            for row in import_module(f"benchmarks.bench_{name}").run():
                print(f"| {row.work} | {row.measured} | {row.target} | {VERDICTS[row.met]} |", flush=True)
        except Skip as reason:
            print(f"Skipped: {reason}")


if __name__ == "__main__":
    main(sys.argv[1:])
