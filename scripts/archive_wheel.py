"""Makes a release's archive from the program in a wheel: archive_wheel.py WHEEL TARGET FOLDER

The archive holds only files. An entry for `./` would change the mode of the folder that it is unpacked in.
"""

import io
import sys
import tarfile
import time
import zipfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
DOCUMENTS = ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT", "reports/font/OFL.txt"]


def write_zip(archive: Path, files: dict[str, bytes]) -> None:
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, contents in files.items():
            packed.writestr(name, contents)


def write_tar(archive: Path, files: dict[str, bytes], program: str) -> None:
    with tarfile.open(archive, "w:gz") as packed:
        for name, contents in files.items():
            # A new entry belongs to root, and not to the user who builds the release.
            entry = tarfile.TarInfo(name)
            entry.size = len(contents)
            entry.mtime = int(time.time())
            entry.mode = 0o755 if name == program else 0o644
            packed.addfile(entry, io.BytesIO(contents))


def main(wheel: str, target: str, folder: str) -> None:
    files = {Path(document).name: (PROJECT / document).read_bytes() for document in DOCUMENTS}
    with zipfile.ZipFile(wheel) as packed:
        (member,) = (name for name in packed.namelist() if ".data/scripts/" in name)
        program = Path(member).name
        files[program] = packed.read(member)
    Path(folder).mkdir(parents=True, exist_ok=True)
    if "windows" in target:
        archive = Path(folder, f"mcp-census-{target}.zip")
        write_zip(archive, files)
    else:
        archive = Path(folder, f"mcp-census-{target}.tar.gz")
        write_tar(archive, files, program)
    print(archive)


if __name__ == "__main__":
    main(*sys.argv[1:])
