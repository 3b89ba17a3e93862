"""Where the public recordings and reference files are. docs/public-data.md says how to get them."""

import os
from pathlib import Path

SHARED = Path(
    os.environ.get("BCIPRESS_TEST_DATA") or Path(__file__).resolve().parents[2] / "shared"
).resolve()
# Study files for those recordings, with answers that are known from plain scikit-learn.
STUDIES = Path(__file__).parent / "studies"
