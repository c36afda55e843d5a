"""What stored results are stamped with."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def code_digest() -> str:
    """Digest the package's source, which in a clone changes more often than its version."""
    digest = hashlib.sha256()
    for file in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()
