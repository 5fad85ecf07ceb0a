"""Keeping the miRNAs of the species that was studied."""

import re
from collections import Counter

import pandas as pd

from ...core.assay import Role
from ...core.finding import Finding, FindingKind, Severity
from ...core.names import HUMAN, species_of
from ...core.scale import Scale
from ...core.text import split_names
from ...errors import InputError, listing, option, require
from ...options.matrices import MatrixOptions

EVERY_SPECIES = "all"
# Vendors name a few assays of a human qPCR panel after the species in which the same
# sequence was first found, as TaqMan does with mmu-miR-451.
CONSERVED_SHARE = 0.1
# miRBase's prefixes for viruses. A host's prefix always has three letters.
_VIRUSES = re.compile(r"bfv|bkv|blv|dev|ebv|hbv|hcv|hvt|jcv|khv|mcv|mdv|mhv|prv|rrv")

OTHER_SPECIES = FindingKind(
    "other_species",
    Severity.NOTE,
    "Left out as miRNAs of other species ({species}), {names:#feature}: {names}. To "
    "keep them, say {--species all}.",
)


def of_one_species(
    values: pd.DataFrame,
    scale: Scale,
    options: MatrixOptions,
    where: str,
    stated: str = "",
) -> tuple[pd.DataFrame, list[Finding]]:
    """Without the miRNAs of other species. Viral miRNAs and spike-ins stay.

    ``stated`` is the species that the file itself names.
    """
    asked = [name.casefold() for name in split_names(options.species)]
    hosts = {name: _host(name) for name in values.columns}
    is_mixed = len(set(hosts.values()) - {""}) > 1
    if EVERY_SPECIES in asked or not (asked or is_mixed):
        return values, []
    hosts = {n: host for n, host in hosts.items() if host and not Role.of(n).is_control}
    counts = Counter(hosts.values())
    unknown = [name for name in asked if name not in counts]
    require(
        not (unknown and counts),
        f"{where} has no miRNA of {listing(unknown)}. Its species are "
        f"{listing(name for name, _ in counts.most_common())}.",
    )
    kept = asked or [stated if stated in counts else _most_studied(counts, where)]
    strangers = [name for name, host in hosts.items() if host not in kept]
    are_conserved = scale.is_cycles and len(strangers) <= CONSERVED_SHARE * len(hosts)
    if not strangers or (are_conserved and not asked):
        return values, []
    others = [host for host, _ in counts.most_common() if host not in kept]
    finding = OTHER_SPECIES(species=others, names=strangers)
    return values.drop(columns=strangers), [finding]


def _host(name: str) -> str:
    species = species_of(name) or ""
    return species if len(species) == 3 and not _VIRUSES.match(species) else ""


def _most_studied(counts: Counter[str], where: str) -> str:
    ranked = [species for species, _ in counts.most_common()]
    if not ranked or counts[HUMAN] == counts[ranked[0]]:
        return HUMAN
    if counts[ranked[0]] > counts.total() / 2:
        return ranked[0]
    raise InputError(
        f"{where} has miRNAs of several species: {listing(ranked)}. Say which was "
        f"studied, as in {option('species', ranked[0])}, or "
        f"{option('species', EVERY_SPECIES)}."
    )
