"""miRBase's table of every accession with all the names that it has had."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeAlias

from ...core.names import (
    HUMAN,
    assay_key,
    is_mirna,
    is_precursor,
    species_of,
    without_arm,
)
from .. import public

_TABLE = ("mirbase", "aliases")
_MATURE = "MIMAT"
_ACCESSION = re.compile(r"MIMAT\d{7}|MI\d{7}", re.IGNORECASE)
# A MirGeneDB gene without paralogues (-P1a) keeps its miRBase number.
_MIRGENEDB = re.compile(r"(?P<gene>[A-Z][a-z]{2}-Mir-\d+)_(?P<arm>[35]p)")
_LOCUS = re.compile(r"-\d$")
_NUMBER = re.compile(r"\d+")
# Names with their accessions, by their first number, which all spellings share. It is
# far quicker to find than a name's key.
_Index: TypeAlias = dict[str, list[tuple[str, str]]]


@dataclass(frozen=True)
class Molecule:
    """A mature miRNA: its accession, and its latest name in the table."""

    accession: str
    name: str


class History:
    """Which molecules each name has meant."""

    def __init__(self, path: Path) -> None:
        # A line is an accession, a tab, and its names from the oldest, each with a ";".
        lines = path.read_text(encoding="ascii").splitlines()
        self._names = dict(line.split("\t") for line in lines)
        self._by_species: dict[str, _Index] = {}

    def meanings(self, name: str, species: str = HUMAN) -> list[Molecule]:
        """The molecules that a name may mean. ``species`` serves if it names none.

        A hairpin stands for the arm that once bore its name, which is the major one.
        """
        accession = _ACCESSION.search(name)
        if accession and accession[0].upper() in self._names:
            return self._products(accession[0].upper())
        if not is_mirna(name):
            return []
        if not species_of(name) and species != HUMAN:
            name = f"{species}-{name}"
        known = self._accessions(name)
        mature = [each for each in known if each.startswith(_MATURE)]
        if mature:
            return list(map(self._molecule, mature))
        if len(known) == 1:
            return self._products(known[0])
        return self._of_mirgenedb(name)

    def is_hairpin(self, name: str) -> bool:
        """Whether a name is that of a precursor, which holds both arms."""
        accession = _ACCESSION.search(name)
        if accession:
            return not accession[0].upper().startswith(_MATURE)
        known = self._accessions(name)
        only_hairpins = not any(each.startswith(_MATURE) for each in known)
        return is_precursor(name) or (bool(known) and only_hairpins)

    def _molecule(self, accession: str) -> Molecule:
        return Molecule(accession, self._names[accession].split(";")[-2])

    def _accessions(self, name: str) -> list[str]:
        species = species_of(name) or HUMAN
        if species not in self._by_species:
            self._by_species[species] = self._index(species)
        key = assay_key(name)
        numbered = self._by_species[species].get(_number(key), [])
        found = (accession for known, accession in numbered if assay_key(known) == key)
        return list(dict.fromkeys(found))

    def _index(self, species: str) -> _Index:
        index: _Index = {}
        prefix = f"{species}-"
        for accession, names in self._names.items():
            if prefix in names:
                for name in names.split(";")[:-1]:
                    index.setdefault(_number(name), []).append((name, accession))
        return index

    def _products(self, accession: str) -> list[Molecule]:
        entry = self._molecule(accession)
        if accession.startswith(_MATURE):
            return [entry]
        # The loci hsa-mir-16-1 and hsa-mir-16-2 both make hsa-miR-16.
        gene = _LOCUS.sub("", entry.name) if entry.name.count("-") > 2 else entry.name
        known = self._accessions(gene)
        return [self._molecule(each) for each in known if each.startswith(_MATURE)]

    def _of_mirgenedb(self, name: str) -> list[Molecule]:
        """Hsa-Mir-451_5p is hsa-miR-451a, which miRBase names without an arm."""
        parts = _MIRGENEDB.fullmatch(name)
        if not parts:
            return []
        return [
            molecule
            for molecule in self.meanings(parts["gene"])
            if without_arm(molecule.name) == molecule.name
            or molecule.name.endswith(parts["arm"])
        ]


def _number(name: str) -> str:
    found = _NUMBER.search(name)
    return found[0] if found else ""


@cache
def _read(path: Path) -> History:
    return History(path)


def load_history() -> History:
    """The table, downloaded if need be. Raises ``Unavailable`` if it cannot be had."""
    return _read(public.fetch(*_TABLE))


def accession_of(names: Iterable[str]) -> dict[str, str]:
    """The accession of each name that has only ever meant one mature miRNA.

    Nothing is downloaded, so without miRBase's table the result is empty.
    """
    mirnas = [name for name in names if is_mirna(name)]
    path = public.at_hand(*_TABLE) if mirnas else None
    if path is None:
        return {}
    history = _read(path)
    found = {}
    for name in mirnas:
        meanings = history.meanings(name)
        if len(meanings) == 1 and not history.is_hairpin(name):
            found[name] = meanings[0].accession
    return found
