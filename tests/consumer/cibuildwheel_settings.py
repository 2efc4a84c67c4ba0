"""cibuildwheel can read its settings for every platform, and evaluate those for macOS."""

import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from cibuildwheel.environment import parse_environment

project = Path(sys.argv[1])
for platform in ("linux", "macos", "windows"):
    options = ["--print-build-identifiers", "--platform", platform, project]
    assert subprocess.check_output([sys.executable, "-m", "cibuildwheel", *options])

settings = tomllib.loads((project / "pyproject.toml").read_text())["tool"]["cibuildwheel"]
assignments = " ".join(f'{key}="{text}"' for key, text in settings["macos"]["environment"].items())
with tempfile.TemporaryDirectory() as programs:
    for name, answer in {"sw_vers": "15.4.1", "brew": "/brew/libomp"}.items():
        Path(programs, name).write_text(f"#!/bin/sh\necho {answer}\n")
        Path(programs, name).chmod(0o755)
    found = parse_environment(assignments).as_dictionary({"PATH": f"{programs}:{os.defpath}"})
assert (found["MACOSX_DEPLOYMENT_TARGET"], found["OpenMP_ROOT"]) == ("15.0", "/brew/libomp"), found
