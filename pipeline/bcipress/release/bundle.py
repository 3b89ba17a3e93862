"""The download from which a reader runs a shared study again. It is a pure function of the release."""

import io
import re
import zipfile

from bcipress.release.model import Release

STUDY, RELEASE = "study.toml", "release.json"
_SAFE_PART = re.compile(r"(?i)(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w([\w .-]{0,200}[\w-])?")


def is_safe_name(name: str) -> bool:
    """Whether a path stays within its folder on every system, and names no hidden file or device."""
    return all(map(_SAFE_PART.fullmatch, name.split("/")))


def bundle_name(release: Release) -> str:
    return f"{release.release_id}.zip"


def requirements(release: Release) -> str:
    software = dict(release.provenance.software)
    # A package index may have another project under bcipress's name, so pip is not asked for it.
    made_with = ", ".join(
        f"{name} {software.pop(name)}" for name in ("bcipress", "python") if name in software
    )
    pins = (f"{name}=={version.partition('+')[0]}" for name, version in software.items())
    safe = (pin for pin in pins if re.fullmatch(r"\w[\w.-]*==[\w.!]+", pin))
    return "\n".join([f"# Made with {' '.join(made_with.split())}.", *safe, ""])


def bundle_files(release: Release, stored: bytes) -> dict[str, bytes]:
    """`stored` is the release's file. A name that could leave the folder is left out."""
    bundle = release.provenance.bundle
    files = {
        name: text.encode() for name, text in (bundle.files if bundle else {}).items() if is_safe_name(name)
    }
    return files | {RELEASE: stored, "requirements.txt": requirements(release).encode()}


def bundle_zip(release: Release, stored: bytes) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, file in bundle_files(release, stored).items():
            # With no date and no compression, the bytes are the same on every machine.
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, file)
    return content.getvalue()
