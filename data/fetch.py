"""Put every public file of the manifest in the cache, or fail and say which are not."""

import sys

from analysis_lib.datasets import MANIFEST, why_missing

if __name__ == "__main__":
    problems = [problem for problem in map(why_missing, MANIFEST) if problem]
    if problems:
        sys.exit("\n".join(problems))
    print(f"All {len(MANIFEST)} public data sets are at hand.")
