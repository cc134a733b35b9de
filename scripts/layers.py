#!/usr/bin/python3
"""Checks who includes whom. Usage: layers.py SOURCE_FOLDER"""
import re
import sys
from pathlib import Path

MPI = ["<mpi.h>", "<gridcache/mpi"]

# A folder may include its own files, what its row names, and what the folders in that row may include.
# Its subfolders share its row, unless they have their own.
MAY_INCLUDE: dict[str, list[str]] = {
    "base/": [],
    "numa/": ["base/"],
    "rules/": ["base/number_type.hpp"],
    "model/": ["rules/", "base/"],
    "config/": ["base/"],
    "io/": ["model/", "numa/"],
    "io/array/": ["io/"],
    "io/cf/": ["io/"],
    "io/netcdf/": ["io/", "<netcdf", "<hdf5"],
    "grid/report/": ["config/"],
    "grid/storage/": ["io/", "grid/report/"],
    "grid/cache/": ["grid/storage/"],
    "grid/lookup/": ["rules/", "model/", "grid/cache/"],
    "grid/open/": ["grid/lookup/", "io/array/", "io/cf/", "io/netcdf/"],
    "comm/": ["base/", "numa/", *MPI],
    "grid/distributed/": ["grid/open/", "comm/"],
    "asagi/": ["base/", *MPI],
    "bindings/": ["base/", *MPI],
    "cli/": ["base/", "config/", "io/netcdf/grid_writer.hpp", *MPI],
}
LIBRARIES = tuple(name for row in MAY_INCLUDE.values() for name in row if name.startswith("<"))


def folder_of(path: str) -> str:
    return max((folder for folder in MAY_INCLUDE if path.startswith(folder)), key=len, default="")


def allowed_in(folder: str) -> set[str]:
    allowed = {folder}
    for name in MAY_INCLUDE[folder]:
        if name in MAY_INCLUDE:
            allowed |= {inherited for inherited in allowed_in(name) if inherited not in LIBRARIES or inherited in MPI}
        allowed.add(name)
    return allowed


def breaches(root: Path, file: Path) -> list[str]:
    folder = folder_of(file.relative_to(root).as_posix())
    if not folder:
        return [f"{file}: its folder has no row in {Path(__file__).name}"]
    allowed = allowed_in(folder)
    found = []
    for number, line in enumerate(file.read_text().splitlines(), 1):
        match = re.match(r'\s*#\s*include\s*(?:"([^"]+)"|(<[^>]+>))', line)
        name = (match[1] or match[2]) if match else ""
        is_ours = (root / name.strip("<>")).is_file() or name.startswith("..")
        if is_ours:
            fine = name in allowed or (folder_of(name) in allowed and ".." not in name)
        else:
            fine = not name.startswith(LIBRARIES) or name.startswith(tuple(allowed))
        if not fine:
            found.append(f"{file}:{number}: {folder} may not include {name}")
    return found


def main(root: Path) -> int:
    files = sorted(file for file in root.rglob("*") if file.suffix in {".cpp", ".hpp", ".c", ".h"})
    found = [breach for file in files for breach in breaches(root, file)] if files else [f"{root} has no sources"]
    for breach in found:
        print(breach, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
