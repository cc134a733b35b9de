#!/usr/bin/python3
"""Makes Clang's own version of each precompiled header of a build, beside GCC's, where clang-tidy finds it.

    precompile_for_clang.py CLANG BUILD_FOLDER
"""
import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def precompile(clang: str, entry: dict[str, str]) -> None:
    header = entry["file"].removesuffix(".cxx")
    flags = shlex.split(entry["command"])[1:]
    flags = flags[: flags.index("-Winvalid-pch")]  # what follows names GCC's files
    command = [clang, *flags, "-w", "-fpch-instantiate-templates", "-x", "c++-header", header, "-o", header + ".pch"]
    subprocess.run(command, cwd=entry["directory"], check=True)


def main(clang: str, build: str) -> None:
    entries = json.loads((Path(build) / "compile_commands.json").read_text())
    headers = [entry for entry in entries if entry["file"].endswith("cmake_pch.hxx.cxx")]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda entry: precompile(clang, entry), headers))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
