"""A build backend that yields the official omegaconf 2.0.6 with one line of its metadata corrected.

fairseq 0.12.2 needs that release, which requires `PyYAML (>=5.1.*)`. pip 24.1 and later, and uv, reject it as invalid.
"""

import base64
import hashlib
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

WHEEL = "omegaconf-2.0.6-py3-none-any.whl"
SHA256 = "9e349fd76819b95b47aa628edea1ff83fed5b25108608abdd6c7fdca188e302a"
METADATA, RECORD = "omegaconf-2.0.6.dist-info/METADATA", "omegaconf-2.0.6.dist-info/RECORD"
NO_DOWNLOAD = (
    f"error: cannot download {WHEEL}. This step runs a pip of its own, which does not see the options of the command "
    "that you ran. In place of --index-url, --proxy or --find-links, set PIP_INDEX_URL, PIP_PROXY or PIP_FIND_LINKS."
)


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    with tempfile.TemporaryDirectory() as folder:
        download = ["download", "--quiet", "--no-deps", "--only-binary=:all:", "--dest", folder, "omegaconf==2.0.6"]
        if subprocess.run([sys.executable, "-m", "pip", *download]).returncode:
            sys.exit(NO_DOWNLOAD)
        official = Path(folder, WHEEL)
        if hashlib.sha256(official.read_bytes()).hexdigest() != SHA256:
            sys.exit(f"error: {WHEEL} is not the published file, since its checksum differs; try another index")
        with zipfile.ZipFile(official) as wheel:
            files = {name: wheel.read(name) for name in wheel.namelist() if name != RECORD}
    files[METADATA] = files[METADATA].replace(b">=5.1.*", b">=5.1")
    with zipfile.ZipFile(Path(wheel_directory, WHEEL), "w", zipfile.ZIP_DEFLATED) as wheel:
        record = ""
        for name, content in files.items():
            wheel.writestr(name, content)
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
            record += f"{name},sha256={digest},{len(content)}\n"
        wheel.writestr(RECORD, f"{record}{RECORD},,\n")
    return WHEEL
