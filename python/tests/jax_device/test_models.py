"""Flax models against JAX's CPU."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from jax import lax

from harness.tools import call

RNG = np.random.default_rng(0)


def floats(*shape):
    return RNG.normal(size=shape).astype(np.float32)


def test_a_recurrent_cell_is_initialised_on_the_device(same_as_cpu):
    cell, x = nn.GRUCell(24), floats(2, 24)
    same_as_cpu(jax.jit(lambda x: cell.init(jax.random.key(0), x, x)), x, atol=1e-4)


def test_training_follows_the_cpu(same_as_cpu):
    model = nn.Sequential([nn.Dense(48), nn.gelu, nn.LayerNorm(), nn.Dense(10)])
    optimizer = optax.adamw(1e-2)

    def find_loss(parameters, x, labels):
        logits = model.apply(parameters, x)
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

    def step(parameters, state, x, labels):
        loss, gradients = jax.value_and_grad(find_loss)(parameters, x, labels)
        updates, state = optimizer.update(gradients, state, parameters)
        return optax.apply_updates(parameters, updates), state, loss

    def train(x, labels):
        parameters = model.init(jax.random.key(0), x)
        state, losses = optimizer.init(parameters), []
        for _ in range(20):
            parameters, state, loss = jitted(parameters, state, x, labels)
            losses.append(loss)
        assert losses[-1] < losses[0] / 4
        return losses

    jitted = jax.jit(step, donate_argnums=(0, 1))
    same_as_cpu(train, floats(32, 20), RNG.integers(0, 10, 32, np.int32), rtol=1e-4)


class Layer(nn.Module):
    @nn.compact
    def __call__(self, x, cache, position):
        q, k, v = jnp.split(nn.DenseGeneral((4, 24))(nn.RMSNorm()(x))[None, None], 3, -1)
        cache = lax.dynamic_update_slice(cache, jnp.stack([k, v]), (0, 0, position, 0, 0))
        mask = (jnp.arange(cache.shape[2]) <= position)[None, None, None]
        x += nn.Dense(32)(jax.nn.dot_product_attention(q, *cache, mask=mask).ravel())
        return x + nn.Dense(32)(nn.silu(nn.Dense(64)(nn.RMSNorm()(x)))), cache


def test_a_transformer_decodes_in_a_loop(same_as_cpu):
    caches = np.zeros((3, 2, 1, 17, 4, 8), np.float32)
    keys = jax.random.split(jax.random.key(1), len(caches))
    layers = jax.vmap(lambda key: Layer().init(key, floats(32), caches[0], 0))(keys)

    def decode(layers, embedding, places, head, caches):
        def step(state):
            position, tokens, caches = state
            x = embedding[tokens[position]] + places[position]
            x, caches = lax.scan(
                lambda x, own: Layer().apply(own[0], x, own[1], position), x, (layers, caches)
            )
            return position + 1, tokens.at[position + 1].set((x @ head).argmax()), caches

        start = 0, jnp.zeros(17, jnp.int32), caches
        tokens = lax.while_loop(lambda state: state[0] < 16, step, start)[1]
        return tokens

    arguments = layers, floats(100, 32), floats(17, 32), floats(32, 100), caches
    assert len(set(decode(*jax.device_put(arguments)).tolist())) > 8
    (run,) = same_as_cpu(jax.jit(decode), *arguments).runs
    # Only each loop's condition comes to the host.
    assert run.device_to_host_bytes <= 32 * (17 + 16 * 4)


class Block(nn.Module):
    @nn.compact
    def __call__(self, x, train):
        def convolve(x, size, stride):
            y = nn.Conv(16, (size, size), stride, use_bias=False)(x)
            return nn.BatchNorm(use_running_average=not train)(y)

        y = convolve(nn.relu(convolve(x, 3, 2)), 3, 1)
        return nn.max_pool(nn.relu(y + convolve(x, 1, 2)), (3, 3), (2, 2), "SAME")


@pytest.mark.parametrize("train", [False, True])
def test_a_resnet_block_and_its_gradient(same_as_cpu, train):
    x = floats(2, 12, 12, 8)

    def find_loss(variables, x):
        y, updated = Block().apply(variables, x, train, mutable="batch_stats")
        return (y**2).mean(), (y, updated)

    variables = Block().init(jax.random.key(0), x, False)
    function = jax.jit(jax.grad(find_loss, has_aux=True))
    same_as_cpu(function, variables, x, rtol=1e-4, atol=1e-5)


def test_a_scan_over_layers_is_compiled_once():
    def count_dispatches(layers):
        apply = jax.jit(lambda x, w: lax.scan(lambda x, w: (jnp.tanh(x @ w), None), x, w)[0])
        text = apply.lower(floats(8, 32), floats(layers, 32, 32)).as_text()
        lowered = call("ttmlir-opt", "--ttir-to-ttmetal-pipeline", stdin=text).stdout
        return lowered.count("= ttmetal.dispatch")

    assert 0 < count_dispatches(2) == count_dispatches(50)


def test_eager_calls_and_transformations(same_as_cpu):
    def work(x, key):
        y = jnp.where(x > 0, x, x.mean()) @ x.T + jnp.eye(4)
        slopes = jax.vmap(jax.grad(lambda row: jnp.sin(row).prod()))(y)
        return y[1:, ::2], slopes, jax.random.normal(jax.random.wrap_key_data(key), (5,))

    same_as_cpu(work, floats(4, 7), np.uint32([3, 4]), rtol=1e-5, atol=1e-6)
