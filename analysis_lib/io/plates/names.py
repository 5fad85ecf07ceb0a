"""One spelling for each assay and sample, across all the plates."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...core.names import assay_key, is_precursor
from ...core.text import each


def spell_assays(
    assays: np.ndarray,
    samples: np.ndarray,
    plates: np.ndarray,
    aliases: Mapping[str, str] | None,
) -> np.ndarray:
    """Each assay under its first spelling, or under its alias.

    Two spellings that most samples have side by side are two assays.
    """
    codes, distinct = pd.factorize(assays)
    names = distinct.tolist()
    keys = {name: assay_key(name) for name in names}
    spellings: dict[str, list[str]] = {}
    for name in names:
        spellings.setdefault(keys[name], []).append(name)
    for key, alike in spellings.items():
        kinds = _kinds(alike)
        if len(set(kinds.values())) > 1:
            rows = np.flatnonzero(np.isin(codes, [names.index(name) for name in alike]))
            kind = each(assays[rows], kinds.__getitem__)
            if _are_side_by_side(kind, samples[rows], plates[rows]):
                keys |= {name: f"{key} {kinds[name]}" for name in alike}
    renamed = {
        keys.get(old, assay_key(old)): new for old, new in (aliases or {}).items()
    }
    # An alias's spelling stands for the assay that it names, too.
    first = {keys.get(new, assay_key(new)): new for new in renamed.values()} | renamed
    spelt = [first.setdefault(keys[name], name) for name in names]
    return assays if spelt == names else np.array(spelt, object)[codes]


def _kinds(alike: list[str]) -> dict[str, str]:
    """Letter case tells only miRBase's hairpin, hsa-mir-107, from its miRNA."""
    has_mature = any("miR" in name for name in alike)
    is_exact = has_mature and all("miR" in name or is_precursor(name) for name in alike)
    return {name: name if is_exact else name.casefold() for name in alike}


def _are_side_by_side(
    kinds: np.ndarray, samples: np.ndarray, plates: np.ndarray
) -> bool:
    wells = pd.DataFrame({"kind": kinds, "sample": samples, "plate": plates})
    return bool((wells.groupby(["plate", "sample"]).kind.nunique() > 1).mean() > 0.5)
