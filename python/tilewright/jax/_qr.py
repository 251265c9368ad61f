"""The QR factorisation, by which Flax initialises recurrent cells and other orthogonal weights.

JAX builds it of two of LAPACK's routines. These are they, as loops of ordinary ops.
"""

import functools

import jax
import jax.numpy as jnp


def _reflect(matrix: jax.Array, vector: jax.Array, tau: jax.Array) -> jax.Array:
    """(I - tau v v^T) matrix."""
    return matrix - (tau * vector)[:, None] * (vector[:, None] * matrix).sum(0)


@functools.partial(jnp.vectorize, signature="(m,n)->(m,n),(k)")
def geqrf(matrix: jax.Array) -> tuple[jax.Array, jax.Array]:
    """R, with a Householder vector below each element of its diagonal; and the vectors' scales."""
    rows, columns = map(jnp.arange, matrix.shape)

    def eliminate(a: jax.Array, k: jax.Array) -> tuple[jax.Array, jax.Array]:
        column, pivot = a[:, k], a[k, k]
        lower = jnp.where(rows >= k, column, 0)
        is_done = ~jnp.any((rows > k) & (column != 0))
        # Unscaled squares could overflow, or all vanish.
        scale = jnp.where(is_done, 1, jnp.abs(lower).max())
        length = scale * jnp.sqrt(jnp.square(lower / scale).sum())
        diagonal = jnp.where(is_done, pivot, -jnp.copysign(length, pivot))
        tau = jnp.where(is_done, 0, 1 - pivot / diagonal)
        below = jnp.where(is_done, column, column / (pivot - diagonal))
        vector = jnp.where(rows > k, below, rows == k)
        packed = jnp.where(rows > k, below, jnp.where(rows == k, diagonal, column))
        a = jnp.where((columns > k) & ~is_done, _reflect(a, vector, tau), a)
        return jnp.where(columns == k, packed[:, None], a), tau

    if not matrix.size:
        return matrix, jnp.zeros(0, matrix.dtype)
    return jax.lax.scan(eliminate, matrix, jnp.arange(min(matrix.shape)))


@functools.partial(jnp.vectorize, signature="(m,n),(k)->(m,n)")
def householder_product(packed: jax.Array, taus: jax.Array) -> jax.Array:
    """The first columns of Q, from what `geqrf` gave."""
    rows = jnp.arange(len(packed))

    def apply(q: jax.Array, k: jax.Array) -> tuple[jax.Array, None]:
        return _reflect(q, jnp.where(rows > k, packed[:, k], rows == k), taus[k]), None

    identity = jnp.eye(len(packed), packed.shape[1], dtype=packed.dtype)
    if not taus.size:
        return identity
    return jax.lax.scan(apply, identity, jnp.arange(len(taus)), reverse=True)[0]
