"""What the covariates already tell, so that a panel can be chosen to add to it."""

import numpy as np

from ..stats import ties

# Labels are shuffled among this many people of like risk. Fewer would leave little to
# shuffle, and more would differ in risk.
ALIKE_IN_RISK = 8
SHRINKAGE = 1.0  # keeps the risk finite where the covariates split the classes
NEGLIGIBLE = 1e-8  # of the largest singular value: the term repeats the others


class Adjustment:
    """The part of each feature that the covariates predict in one training set.

    No label is used. A covariate enters as itself and as its percentile, as clinical
    values are often very skewed. A missing one counts as average.
    """

    def __init__(self, covariates: np.ndarray, logs: np.ndarray):
        self.seen = [np.sort(values[~np.isnan(values)]) for values in covariates.T]
        terms = self._raw_terms(covariates)
        known = np.maximum(np.isfinite(terms).sum(axis=0), 1)
        self.mean = np.nansum(terms, axis=0) / known
        sd = np.sqrt(np.nansum((terms - self.mean) ** 2, axis=0) / known)
        self.sd = np.where(ties.exceeds(sd, 0), sd, np.inf)
        self.slopes = np.linalg.pinv(self.terms(covariates), NEGLIGIBLE) @ logs

    def _raw_terms(self, covariates: np.ndarray) -> np.ndarray:
        terms = np.full((len(covariates), len(self.seen), 2), np.nan)
        for i, (values, seen) in enumerate(zip(covariates.T, self.seen, strict=True)):
            if len(seen):
                terms[:, i, 0] = values.clip(seen[0], seen[-1])
                below = seen.searchsorted(values, "left")
                terms[:, i, 1] = below + seen.searchsorted(values, "right")
        terms[np.isnan(covariates)] = np.nan
        return terms.reshape(len(covariates), -1)

    def terms(self, covariates: np.ndarray) -> np.ndarray:
        """The covariates as they enter the regression, in training SDs."""
        return np.nan_to_num((self._raw_terms(covariates) - self.mean) / self.sd)

    def beyond(self, logs: np.ndarray, covariates: np.ndarray) -> np.ndarray:
        """What is left of the features."""
        return logs - self.terms(covariates) @ self.slopes


def risk_groups(
    covariates: np.ndarray, y: np.ndarray, person: np.ndarray, pool: np.ndarray
) -> np.ndarray:
    """Each pool of people, cut into groups to whom the covariates give a like risk."""
    terms = Adjustment(covariates, np.empty((len(y), 0))).terms(covariates)
    gram = terms.T @ terms + SHRINKAGE * np.eye(terms.shape[1])
    risk = terms @ np.linalg.solve(gram, terms.T @ (y - y.mean()))
    risk = ties.merged(np.bincount(person, risk) / np.bincount(person))
    groups = np.zeros(len(pool), int)
    for name in np.unique(pool):
        members = np.flatnonzero(pool == name)
        # People of equal risk share a place, and so a group.
        place = np.sort(risk[members]).searchsorted(risk[members])
        count = max(len(members) // ALIKE_IN_RISK, 1)
        groups[members] = groups.max() + 1 + place * count // len(members)
    return groups
