"""Short one-way digests of rows of whole numbers, and their text in a locked file."""

from base64 import b64decode, b64encode

import numpy as np

DIGEST_BYTES = 5


def digest(cells: np.ndarray) -> np.ndarray:
    """SplitMix64's mixing, cut short. Locked files rely on these exact numbers."""
    state = np.zeros(len(cells), np.uint64)
    for axis in cells.astype(np.uint64).T:
        state += axis + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        state ^= state >> np.uint64(31)
    return state >> np.uint64(64 - 8 * DIGEST_BYTES)


def pack(digests: np.ndarray) -> str:
    """Sorted, so that no digest can be paired with a row or another grid's digest."""
    octets = np.sort(digests).astype("<u8").view(np.uint8).reshape(-1, 8)
    return b64encode(octets[:, :DIGEST_BYTES].tobytes()).decode()


def unpack(text: str) -> np.ndarray:
    octets = np.frombuffer(b64decode(text), np.uint8).reshape(-1, DIGEST_BYTES)
    return np.pad(octets, ((0, 0), (0, 8 - DIGEST_BYTES))).view("<u8").ravel()
