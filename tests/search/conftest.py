from pathlib import Path

import pytest

from profund.files.fasta import iter_fasta


@pytest.fixture(scope="session")
def real_proteins():
    """UniProt proteins from Debian's mmseqs2-examples."""
    path = Path("/usr/share/doc/mmseqs2/example-data/DB.fasta.gz")
    return [protein.sequence for protein in iter_fasta(path) if 30 <= len(protein.sequence) <= 1500]
