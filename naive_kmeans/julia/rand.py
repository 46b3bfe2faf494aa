"""Julia's random numbers: the values that `rand(1:n, k)` draws after `Random.seed!(seed)`."""

import hashlib
import struct
from collections.abc import Iterator
from itertools import islice

UINT64_MODULUS = 2**64


def random_rows(seed: int, n: int, k: int) -> list[int]:
    """Draw `k` indices from `range(n)` with replacement, by Lemire's multiply-and-reject method."""
    products = (value * n for value in generate_xoshiro(seed))
    rejection_threshold = UINT64_MODULUS % n
    indices = (
        product // UINT64_MODULUS
        for product in products
        if product % UINT64_MODULUS >= rejection_threshold
    )
    return list(islice(indices, k))


def generate_xoshiro(seed: int) -> Iterator[int]:
    """Yield the output of xoshiro256++, seeded with the SHA-256 of the 32-bit words of `seed`."""
    word_count = max(1, (seed.bit_length() + 31) // 32)
    digest = hashlib.sha256(seed.to_bytes(4 * word_count, "little")).digest()
    s0, s1, s2, s3 = struct.unpack("<4Q", digest)
    while True:
        yield (_rotate_left((s0 + s3) % UINT64_MODULUS, 23) + s0) % UINT64_MODULUS
        s0, s1, s2, s3 = (
            s0 ^ s1 ^ s3,
            s0 ^ s1 ^ s2,
            s0 ^ s2 ^ (s1 << 17) % UINT64_MODULUS,
            _rotate_left(s1 ^ s3, 45),
        )


def _rotate_left(value: int, bit_count: int) -> int:
    return (value << bit_count) % UINT64_MODULUS | value >> (64 - bit_count)
