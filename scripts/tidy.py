#!/usr/bin/env python3
"""Runs clang-tidy on all the C++ of a build.

Most of its time goes into the headers of libraries, so the files of one target are checked as one unit. Two of them
must therefore not give the same name to different things.
"""

import argparse
import collections
import concurrent.futures
import json
import os
import pathlib
import re
import shlex
import subprocess
import sys

ROOT = pathlib.Path(__file__).resolve().parents[1]
Unit = tuple[tuple[str, ...], list[pathlib.Path]]  # the compiler's flags, and the files


def units_of(build: pathlib.Path) -> list[Unit]:
    groups = collections.defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = pathlib.Path(entry["file"])
        is_unity = file.suffix == ".cxx"
        sources = (
            [pathlib.Path(name) for name in re.findall('#include "(.*)"', file.read_text())] if is_unity else [file]
        )
        _compiler, *flags, _dash_o, output, _dash_c, _source = shlex.split(entry["command"])
        for source in (each for each in sources if each.suffix == ".cpp"):
            includes_itself = "hwy/foreach_target.h" in source.read_text()
            groups[source if includes_itself else output.partition(".dir/")[0], tuple(flags)].append(source)
    # A file that two targets have is checked with the first.
    seen: set[pathlib.Path] = set()
    units = []
    for (_, its_flags), files in groups.items():
        units.append((its_flags, [each for each in files if each not in seen]))
        seen.update(files)
    return [unit for unit in units if unit[1]]


def check(unit: Unit, path: pathlib.Path) -> bool:
    flags, sources = unit
    path.write_text("".join(f'#include "{each}"  // NOLINT(bugprone-suspicious-include)\n' for each in sources))
    command = ["clang-tidy-19", "--quiet", f"--config-file={ROOT}/.clang-tidy", str(path), "--", *flags, "-Wno-shadow"]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout, flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=pathlib.Path)
    parser.add_argument("only", nargs="?", default="", help="check just the units with this in a file's path")
    options = parser.parse_args()
    units = [unit for unit in units_of(options.build) if any(options.only in str(each) for each in unit[1])]
    units.sort(key=lambda unit: -len(unit[1]))
    # Clang's analyzer looks into included files only under this name.
    paths = [options.build / f"UnifiedSource{number}.cpp" for number in range(len(units))]
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(check, units, paths))
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
