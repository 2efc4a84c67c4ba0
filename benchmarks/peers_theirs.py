"""The peers' side of the comparison. Each function returns one measurement, as a dict."""

import json
import subprocess
import sys

from harness import PEERS, REFERENCE, reference


class MissingPeerError(Exception):
    """A peer that is not installed, or whose place was not given."""


def run_script(python, script, *arguments):
    output = subprocess.check_output([python, PEERS / script, *arguments])
    return json.loads(output.splitlines()[-1])


def in_r(environment, job, case):
    if environment is None:
        raise MissingPeerError("give --r-env")
    return run_script(sys.executable, "r_peer.py", environment, job, case)


def nutpie(python, case):
    if python is None:
        raise MissingPeerError("give --nutpie-python")
    return run_script(python, "nutpie_peer.py", case)


def gpboost(python, case):
    if python is None:
        raise MissingPeerError("give --gpboost-python")
    return {"seconds": run_script(python, "gpboost_peer.py", case)["seconds"]}


def recorded():
    """R-INLA and tulpa, which no registry has: their records, scaled to this machine's speed."""
    record = json.loads((REFERENCE / "values.json").read_text())["recorded"]
    yardstick = reference("yardstick").yardstick()
    scale = yardstick / record["yardstick"]
    return {
        "yardstick": yardstick,
        "scale": scale,
        "inla_seconds": {case: scale * seconds for case, seconds in record["inla_seconds"].items()},
        "tulpa_ess_per_second": record["tulpa"]["tokyo"]["ess_per_second"] / scale,
    }
