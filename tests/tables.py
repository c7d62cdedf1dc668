"""A small cohort, and its files in the layouts that users bring."""

import gzip

import numpy as np
import pandas as pd

GENES = ["TP53", "BRCA1", "EGFR", "MYC", "KRAS"]
IDS = [f"s{i}" for i in range(1, 9)]
X = pd.DataFrame(np.random.default_rng(0).normal(7, 2, (8, 5)).round(2), IDS, GENES).rename_axis("sample")
Y = pd.Series(["tumor", "normal"] * 4, X.index, name="label")
WIDE = pd.concat([Y, X], axis=1)
TALL = X.T.rename_axis("gene")


def write(path, text):
    data = text if isinstance(text, bytes) else text.encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(data, 1) if path.suffix == ".gz" else data)
    return path


def assert_is_the_cohort(cohort):
    assert (list(cohort.X.index), list(cohort.X.columns)) == (IDS, GENES)
    np.testing.assert_array_equal(cohort.X.to_numpy(), X.to_numpy(np.float32), strict=True)
    assert list(cohort.y) == list(Y)


def noted(cohort, *words):
    return any(all(word in note for word in words) for note in cohort.notes)


def series_matrix(values=TALL, characteristics=None, platform="GPL1"):
    def line(name, cells):
        return "\t".join([name, *(f'"{cell}"' for cell in cells)]) + "\n"

    lines = characteristics or [[f"tissue: {label}" for label in Y]]
    return (
        '!Series_title\t"A study"\n\n'
        + line("!Sample_geo_accession", values.columns)
        + "".join(line("!Sample_characteristics_ch1", cells) for cells in lines)
        + line("!Sample_platform_id", [platform] * values.shape[1])
        + "!series_matrix_table_begin\n"
        + values.rename_axis("ID_REF").to_csv(sep="\t", quoting=2)
        + "!series_matrix_table_end\n"
    )


def platform_annotation(symbols):
    rows = "".join(f'{probe}\ta "title\t{symbol}\t1\n' for probe, symbol in symbols.items())
    header = "ID\tGene title\tGene symbol\tGene ID\n"
    return f"^Annotation\n#ID = probe\n!platform_table_begin\n{header}{rows}!platform_table_end\n"
