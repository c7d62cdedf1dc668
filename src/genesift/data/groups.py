"""Which samples must stay in one fold: those of one patient, and copies of one profile."""

import numpy as np

from genesift.data import traits
from genesift.data.names import PATIENT, counted, fold
from genesift.data.sample_ids import tcga_patient
from genesift.data.scale import spaced
from genesift.data.table import Table
from genesift.errors import listing


def find_groups(table: Table, group: str | None) -> tuple[list[str], list[str]]:
    """Each sample's group, which is its own id where nothing links it to another; and notes."""
    patients, source = _patients(table, group)
    groups = [patient or sample for patient, sample in zip(patients, table.samples, strict=True)]
    notes = []
    if len(set(groups)) < len(groups):
        notes.append(f"{counted(len(set(groups)), 'patient')}, going by {source}; each stays in one fold.")
    if twins := _twins(table.values):
        groups = _united(groups, twins)
        pairs = listing((f"{table.samples[first]} = {table.samples[other]}" for first, other in twins), 4)
        notes.append(f"The same profile under two ids, kept in one fold: {pairs}.")
    return groups, notes


def _patients(table: Table, group: str | None) -> tuple[list[str], str]:
    if group == "none" and traits.find(table.traits, group) is None:
        return [""] * len(table.samples), ""
    likely = {name: cells for name, cells in table.traits.items() if PATIENT.match(fold(name))}
    name = group or next(iter(traits.group_candidates(likely)), None)
    barcodes = [tcga_patient(sample) for sample in table.samples]
    if name is None:
        return barcodes, "the TCGA barcodes"
    cells = traits.categories(traits.column(table.traits, name, "group"))
    patients = [cell or barcode for cell, barcode in zip(cells, barcodes, strict=True)]
    return patients, f"the column {name}{'' if group else ' (dataset.group=none ignores it)'}"


def _twins(values: np.ndarray) -> list[tuple[int, int]]:
    """Pairs of samples with equal values. Whole profiles are compared only where a few genes agree."""
    glances = np.ascontiguousarray(values[spaced(len(values), 256)].T)
    alike: dict[bytes, list[int]] = {}
    for sample, glance in enumerate(glances):
        alike.setdefault(glance.tobytes(), []).append(sample)
    twins = []
    for samples in (samples for samples in alike.values() if len(samples) > 1):
        firsts: dict[int, int] = {}
        for sample in samples:
            first = firsts.setdefault(hash(values[:, sample].tobytes()), sample)
            twins += [(first, sample)] if first != sample else []
    return twins


def _united(groups: list[str], links: list[tuple[int, int]]) -> list[str]:
    from scipy.cluster.hierarchy import DisjointSet

    sets = DisjointSet(groups)
    for first, other in links:
        sets.merge(groups[first], groups[other])
    return [sets[group] for group in groups]
