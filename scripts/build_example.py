"""Write the example proteins, from Swiss-Prot: `python scripts/build_example.py`."""

from dataclasses import replace

import swissprot

from profund.files.fasta import write_fasta
from profund.files.sources import read_proteins
from profund.files.streams import atomic_output
from profund.folders import EXAMPLE_PROTEINS

EXAMPLES = {
    "P00533": "Epidermal growth factor receptor, human",
    "P02786": "Transferrin receptor protein 1, human",
    "P07550": "Beta-2 adrenergic receptor, human",
    "P04216": "Thy-1 membrane glycoprotein, human",
    "P01112": "GTPase HRas, human",
    "P00924": "Enolase 1, baker's yeast",
    "P02920": "Lactose permease, Escherichia coli",
    "P00698": "Lysozyme C, chicken",
}

if __name__ == "__main__":
    proteins = {protein.id: protein for protein in read_proteins(swissprot.fasta())}
    with atomic_output(EXAMPLE_PROTEINS) as stream:
        credited = ((id, f"{title} (UniProt, CC BY 4.0)") for id, title in EXAMPLES.items())
        write_fasta((replace(proteins[id], description=text) for id, text in credited), stream)
