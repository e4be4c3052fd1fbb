"""install.py PREFIX CACHE SPEC...: installs packages of conda-forge, with the conda client py-rattler."""

import asyncio
import sys
from pathlib import Path

from rattler import Gateway, RepoDataRecord, VirtualPackage, install, solve

CHANNEL = "conda-forge"

# Yosys draws with Graphviz, and Verilator's makefiles name a compiler and Perl. rtlmon uses none of them, and they are
# most of the download.
UNUSED = ("graphviz", "gxx", "perl")

# Verilator's own front needs Perl, fails where its path has a space, and obeys another install's VERILATOR_ROOT.
VERILATOR_FRONT = """#!/bin/sh
ulimit -s unlimited 2>/dev/null
export VERILATOR_ROOT="${0%/*}/../share/verilator"
exec "${0%/*}/verilator_bin" "$@"
"""


def needed(records: list[RepoDataRecord], specs: list[str]) -> list[RepoDataRecord]:
    """The packages that the specs depend on, other than through an unused one."""
    by_name = {record.name.normalized: record for record in records}
    pending = [spec.split("=")[0] for spec in specs]
    found: dict[str, RepoDataRecord] = {}

    while pending:
        name = pending.pop()
        if name in by_name and name not in found and not name.startswith(UNUSED):
            found[name] = by_name[name]
            pending.extend(dependency.split()[0] for dependency in found[name].depends)
    return list(found.values())


async def main(prefix: Path, cache: Path, specs: list[str]) -> None:
    gateway = Gateway(cache_dir=cache / "index")
    records = await solve([CHANNEL], specs, gateway=gateway, virtual_packages=VirtualPackage.detect())
    await install(
        needed(records, specs), prefix, cache_dir=cache / "packages", execute_link_scripts=False, show_progress=False
    )

    front = prefix / "bin" / "verilator"
    if front.exists():
        front.write_text(VERILATOR_FRONT)


if __name__ == "__main__":
    try:
        asyncio.run(main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
    except Exception as error:  # noqa: BLE001 - py-rattler's errors have no common base
        sys.exit(str(error))
