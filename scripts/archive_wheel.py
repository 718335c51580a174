"""Makes a release's archive from the program in a wheel: archive_wheel.py WHEEL TARGET FOLDER"""

import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
DOCUMENTS = ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT", "reports/font/OFL.txt"]


def main(wheel: str, target: str, folder: str) -> None:
    with tempfile.TemporaryDirectory() as contents, zipfile.ZipFile(wheel) as packed:
        (member,) = (name for name in packed.namelist() if ".data/scripts/" in name)
        program = Path(contents, Path(member).name)
        program.write_bytes(packed.read(member))
        program.chmod(0o755)
        for document in DOCUMENTS:
            shutil.copy(PROJECT / document, contents)
        form = "zip" if "windows" in target else "gztar"
        print(shutil.make_archive(str(Path(folder).resolve() / f"mcp-census-{target}"), form, contents))


if __name__ == "__main__":
    main(*sys.argv[1:])
