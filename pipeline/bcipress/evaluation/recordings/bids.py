"""The sidecars of a recording that lies in a BIDS folder."""

import re
from pathlib import Path

from bcipress.evaluation.core.names import channel_key
from bcipress.evaluation.recordings.formats import quiet_mne
from bcipress.evaluation.tables.table import read_table

_KINDS = {"EEG": "eeg", "ECOG": "ecog", "SEEG": "seeg", "DBS": "dbs", "TRIG": "stim"}


def bids_root(path: Path) -> Path | None:
    """Return the dataset's folder, if this file is one of its recordings."""
    if not re.search(r"_(eeg|ieeg|meg)\.", path.name):
        return None
    for folder in path.absolute().parents[1:3]:
        if folder.name.startswith("sub-") and path.name.startswith(f"{folder.name}_"):
            return folder.parent
    return None


def sidecar(path: Path, suffix: str) -> Path | None:
    """Return the recording's own table of events or channels, or the one that it inherits."""
    if not (root := bids_root(path)):
        return None
    from mne_bids import get_bids_path_from_fname

    try:
        with quiet_mne():
            named = get_bids_path_from_fname(path.absolute(), check=False).update(root=root)
            found = named.find_matching_sidecar(suffix, ".tsv", on_error="ignore")
    except (KeyError, ValueError):
        # Many labs borrow BIDS's folders and keep names of their own.
        return None
    return Path(found) if found else None


def channel_kinds(path: Path) -> dict[str, str]:
    """Return the types that `channels.tsv` gives, by `channel_key`."""
    if not (found := sidecar(path, "channels")):
        return {}
    rows = read_table(found, {"name": ["name"], "type": ["type"]}, ["name", "type"]).as_text()
    return {
        channel_key(name): _KINDS.get(kind.upper(), "misc")
        for name, kind in rows["name", "type"].drop_nulls().rows()
    }
