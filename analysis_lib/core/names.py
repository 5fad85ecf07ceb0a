"""The names of miRNAs and other assays."""

import re
from collections.abc import Iterable

from ..errors import InputError, listing

_SMALL_RNA = re.compile(
    r"([a-z]{3,4}[-_. ]?)?(mirplus|mir|let|lin|mimat)[-_. ]?[a-z]{0,4}-?\d|(mamm|rn)?u\d|snor[da]|rnu",
    re.I,
)


def is_small_rna(name: str) -> bool:
    return bool(_SMALL_RNA.match(name))


def assay_key(name: str) -> str:
    """One key for miR-205, miR205 and hsa-miR-205. The arms -3p and -5p, and other species, stay apart."""
    key = re.sub(
        r"^(hsa|has)[-_. ]?(?=mir|let)|[-_]\d{6,7}(_mir)?$|[ _]snrna$",
        "",
        name.strip().casefold(),
    )
    return re.sub(r"(?<!\d)-|-(?!\d)", "", re.sub(r"[-‐‑–−_.\s]+", "-", key))


def without_arm(key: str) -> str:
    return re.sub(r"-?[35]p$", "", key)


def find_assay(name: str, assays: Iterable[str], where: str) -> str:
    """The assay that ``name`` means. An arm is never guessed."""
    known, key = list(assays), assay_key(name)
    if name in known:
        return name
    if matches := [assay for assay in known if assay_key(assay) == key]:
        return matches[0]
    near = [
        assay for assay in known if without_arm(assay_key(assay)) == without_arm(key)
    ]
    hint = (
        f' If {near[0]} is the same assay, pass --alias "{near[0]}={name}".'
        if near
        else ""
    )
    raise InputError(
        f'{where} has no assay "{name}". It has {listing(dict.fromkeys(near + known))}.{hint}'
    )
