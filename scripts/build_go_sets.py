"""Rebuild the bundled human GO sets from Debian's Bioconductor packages.

apt-get download r-bioc-org.hs.eg.db r-bioc-go.db
python scripts/build_go_sets.py r-bioc-org.hs.eg.db_*.deb r-bioc-go.db_*.deb
"""

import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd

from genesift.biology.gene_sets import BUNDLED_GO, GeneSets

# The `_all` tables have every evidence code, with annotations already passed up to ancestor terms.
MEMBERS = " UNION ".join(
    f"SELECT go_id AS id, symbol FROM go_{part}_all JOIN gene_info USING (_id)" for part in ("bp", "cc", "mf")
)
TERMS = """
    SELECT 'GO ' || ontology AS collection, go_id AS id, term FROM go.go_term
    WHERE ontology IN ('BP', 'CC', 'MF') ORDER BY ontology, go_id
"""


def read_sets(folder: Path) -> GeneSets:
    [genes], [ontology] = folder.rglob("org.Hs.eg.sqlite"), folder.rglob("GO.sqlite")
    with closing(sqlite3.connect(genes)) as database:
        database.execute("ATTACH DATABASE ? AS go", [str(ontology)])
        members, terms = pd.read_sql(MEMBERS, database), pd.read_sql(TERMS, database)
        dates = dict(database.execute("SELECT name, value FROM metadata"))
    terms = terms[terms["id"].isin(members["id"].unique())].reset_index(drop=True)
    members = members[members["id"].isin(terms["id"])]
    annotated = datetime.strptime(dates["GOEGSOURCEDATE"], "%Y-%b%d").date()
    source = (
        f"the Gene Ontology of {dates['GOSOURCEDATE']} with human annotations of {annotated} (Gene Ontology "
        "Consortium, CC BY 4.0; through Bioconductor's org.Hs.eg.db and GO.db)"
    )
    rows = pd.Index(terms["id"]).get_indexer(members["id"])
    return GeneSets.from_pairs(terms, rows, members["symbol"], source)


def main(packages: list[str]) -> None:
    if len(packages) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        for package in packages:
            subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
        sets = read_sets(Path(folder))
    np.savez_compressed(BUNDLED_GO, allow_pickle=False, **sets.to_arrays())
    print(f"{len(sets.terms):,} terms, {len(sets.genes):,} genes, {BUNDLED_GO.stat().st_size:,} bytes")


if __name__ == "__main__":
    main(sys.argv[1:])
