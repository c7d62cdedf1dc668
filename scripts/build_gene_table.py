"""Rebuild the table of human genes from Debian's org.Hs.eg.db. Needs apt and dpkg, but neither root nor R.

.venv/bin/python scripts/build_gene_table.py
"""

import gzip
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

TARGET = Path(__file__).parents[1] / "src/genesift/data/bundled/human_genes.tsv.gz"

# An Ensembl id may be linked to several genes, such as a gene and a read-through. The first row wins: the
# link that both Ensembl and NCBI make, then a protein-coding gene, then the oldest record.
QUERY = """
SELECT ensembl_id, symbol, gene_type = 'protein-coding' AS coding
FROM ensembl JOIN genes USING (_id) JOIN gene_info USING (_id) JOIN genetype USING (_id)
ORDER BY ensembl_id,
    (_id || ensembl_id IN (SELECT _id || ensembl_id FROM ncbi2ensembl))
    + (_id || ensembl_id IN (SELECT _id || ensembl_id FROM ensembl2ncbi)) DESC,
    coding DESC, CAST(gene_id AS INTEGER)
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["apt-get", "download", "r-bioc-org.hs.eg.db"], cwd=folder, check=True)
        subprocess.run(["dpkg", "--extract", next(Path(folder).glob("*.deb")), folder], check=True)
        with closing(sqlite3.connect(next(Path(folder).rglob("org.Hs.eg.sqlite")))) as database:
            rows = database.execute(QUERY).fetchall()
    lines: dict[str, str] = {}
    for gene, symbol, coding in rows:
        lines.setdefault(gene, f"{gene}\t{symbol}\t{coding}\n")
    TARGET.write_bytes(gzip.compress("".join(lines.values()).encode(), mtime=0))
    print(f"Wrote {len(lines):,} genes to {TARGET}")


if __name__ == "__main__":
    main()
