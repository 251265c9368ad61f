"""Makes Tilewright a JAX device. JAX calls `initialize`, through an entry point.

x = jax.device_put(x, jax.devices("tilewright")[0])
"""

from ._plugin import initialize

__all__ = ["initialize"]
