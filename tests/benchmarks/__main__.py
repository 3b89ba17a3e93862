import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmarks import designs, eegnet, evaluation, fits, sites, text
from benchmarks.timing import Unavailable

USUAL = {
    "eegmat": evaluation.eegmat,
    "moabb": evaluation.moabb,
    "tangent": evaluation.tangent,
    "csp": evaluation.csp,
    "predictions": evaluation.predictions,
    "text": text.text,
    "ridge": fits.ridge,
    "tuning": designs.tuning,
    "permutations": designs.permutations,
    "calibration": designs.calibration,
    "site-cold": sites.cold,
    "site-edit": sites.edit,
    "site-serve": sites.serve,
}
SLOW = {
    "tangent-shuffles": evaluation.tangent_shuffles,
    "adaptation": fits.adaptation,
    "eegnet": eegnet.eegnet,
    "scale": evaluation.scale,
    "logistic": fits.logistic,
}
BENCHMARKS = USUAL | SLOW

parser = argparse.ArgumentParser(prog="build.py bench", description="Time both sides in one run.")
parser.add_argument(
    "names", nargs="*", metavar="NAME", help=f"by default {', '.join(USUAL)}; also {', '.join(SLOW)}"
)
parser.add_argument("--json", action="store_true", help="print a list of {name, ratio, target}")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(BENCHMARKS):
    parser.error(f"there is no benchmark {min(unknown)!r}. Choose from: {', '.join(BENCHMARKS)}.")

rows, status = [], 0
for name in arguments.names or USUAL:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            for row in BENCHMARKS[name](Path(scratch)):
                print(row, file=sys.stderr if arguments.json else sys.stdout, flush=True)
                rows.append({"name": row.name, "ratio": round(row.ratio, 2), "target": row.target})
        except Unavailable as reason:
            print(f"{name} was not run: {reason}", file=sys.stderr)
            status = 2 if arguments.names else 0
if arguments.json:
    print(json.dumps(rows, indent=2))
sys.exit(status)
