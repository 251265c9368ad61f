import numpy as np

from harness.cases import Raw, tensor


def creation(m):
    yield m.case("empty", [], np.zeros((2, 3)))
    yield m.case("zeros", [], np.zeros((2, 33)), shape=[2, 33])
    yield m.case("ones", [], np.ones(5), shape=[5])
    yield m.case("full", [], np.full((3, 2), 7), shape=[3, 2], fill_value=7)
    yield m.case("constant", [], [[1, 0, 5]], value=Raw("dense<[[1, 0, 5]]> : tensor<1x3xi32>"))
    yield m.case("fill", [], np.full((4, 2), 3), value=Raw("dense<3.0> : tensor<4x2xf32>"))
    column = np.tile([[9], [6], [3]], (2, 1, 4))
    yield m.case("arange", [], column, start=9, end=1, step=-3, arange_dimension=1)
    yield m.case("get_dimension_size", [m.random(2, 5)], tensor([5], "i32"), dimension=1)


def views(m):
    x, flat = m.random(2, 3, 4, 10), m.random(3, 1, 5)
    yield m.move("reshape", lambda x: x.reshape(5, 1, 48), x, shape=[5, 1, -1])
    yield m.move("reshape", lambda x: x.reshape(6, 2, 2, 10), x, shape=[6, 2, 2, 10])
    yield m.move("squeeze", lambda x: x[:, 0], flat, dim=-2)
    yield m.move("unsqueeze", lambda x: x[..., None], flat, dim=-1)
    yield m.move("transpose", lambda x: x.swapaxes(0, 3), x, dim0=0, dim1=-1)
    yield m.move("transpose", np.transpose, m.random(130, 141), dim0=0, dim1=1)
    yield m.move("permute", lambda x: x.transpose(2, 0, 3, 1), x, permutation=[2, 0, 3, 1])
    yield m.move("reverse", lambda x: x[:, ::-1, :, ::-1], x, dimensions=[1, 3])
    yield m.move(
        "broadcast", lambda x: np.tile(x, (2, 1, 4, 1)), flat, broadcast_dimensions=[2, 1, 4, 1]
    )
    yield m.move(
        "broadcast", lambda x: np.tile(x.T[:, None], (1, 4, 1)), m.random(2, 3), dimension=[2, 0]
    )
    yield m.move("repeat", lambda x: np.tile(x, (2, 3, 2)), flat, repeat_dimensions=[2, 3, 2])
    yield m.move("repeat_interleave", lambda x: x.repeat(3, -1), x, repeats=3, dim=-1)
    bounds = {"begins": [0, -2, 3, 1], "ends": [9, 3, -9, -1], "step": [1, 1, -2, 3]}
    yield m.move("slice_static", lambda x: x[:, 1:, ::-2, 1:-1:3], x, **bounds)
    yield m.move(
        "slice", lambda x: x[:2, :, :2], flat, begins=[0] * 3, ends=[2, 1, 2], step=[1] * 3
    )
    yield m.move("index", lambda x: x[..., 1:8:2], x, dim=3, begin=1, end=8, step=2)
    yield m.move(
        "index_select", lambda x: x[..., [1, 2, 5, 6, 9]], x, dim=3, begin=1, length=2, stride=4
    )
    yield m.move("select", lambda x: x[:, 1:], x, dim=1, begin=1, length=2)
    merged = "a b c d -> (c a) b d"
    yield m.move("rearrange", lambda x: np.moveaxis(x, 2, 0).reshape(8, 3, 10), x, pattern=merged)
    yield m.move("concatenate_heads", lambda x: np.concatenate(x.swapaxes(0, 1), -1), x)
    yield m.move("upsample2d", lambda x: x.repeat(2, 1).repeat(3, 2), x, scale_factor=[2, 3])

    parts = [m.random(3, width) for width in (5, 33, 1)]
    yield m.move("concat", lambda *parts: np.hstack(parts), *parts, dim=-1)
    widths = [(1, 0), (0, 2), (0, 3)]
    yield m.move(
        "pad",
        lambda x: np.pad(x[..., 1:], widths, constant_values=1),
        flat,
        padding=[1, 0, 0, 2, -1, 3],
        value=1.0,
    )

    def split(query, rest):
        q, k, v = (
            np.stack(np.split(part, part.shape[2] // 4, 2), 1)
            for part in (query, rest[..., :8], rest[..., 8:])
        )
        return q, k.swapaxes(2, 3), v

    heads = {"num_heads": 3, "num_kv_heads": 2, "transpose_key": True}
    fused = m.random(2, 5, 12), m.random(2, 5, 16)
    yield m.move("split_query_key_value_and_split_heads", split, *fused, **heads)


def _gathers(m):
    x = m.random(4, 6, 5)
    wild = m.indices(2, 7, low=-3, high=9)
    yield m.move("embedding", lambda i, table: table[i.clip(0, 5)], wild, m.random(6, 33))
    picks = m.indices(4, 9, 5, high=6, dtype="ui32")
    yield m.move("gather", lambda x, i: np.take_along_axis(x, i, 1), x, picks, dim=1)

    def windows(x, starts):
        return np.stack([x[a, :, b : b + 2] for b, a in starts.clip(0, 3)], 1)

    unbatched = {"operand_batching_dims": [], "start_indices_batching_dims": []}
    yield m.move(
        "gather",
        windows,
        x,
        m.indices(7, 2, low=-2, high=7),
        offset_dims=[0, 2],
        collapsed_slice_dims=[0],
        start_index_map=[2, 0],
        index_vector_dim=1,
        slice_sizes=[1, 6, 2],
        **unbatched,
    )
    yield m.move(
        "window_gather",
        lambda x, i: np.stack([rows[chosen] for rows, chosen in zip(x, i, strict=True)]),
        x,
        m.indices(4, 3, high=6),
        offset_dims=[2],
        collapsed_slice_dims=[1],
        operand_batching_dims=[0],
        start_indices_batching_dims=[0],
        start_index_map=[1],
        index_vector_dim=2,
        slice_sizes=[1, 1, 5],
    )
    bounds = tensor([1, -4, 0], "i32"), tensor([3, 6, 5], "i32")
    yield m.move("slice_dynamic", lambda x, *_: x[1:3, 2::2], x, *bounds, step=[1, 2, 1])
    bounds = tensor([1, -1, 4], "i32"), tensor([3, 0, 1], "i32")
    yield m.move("slice_dynamic", lambda x, *_: x[1:3, :0:-2, 4:1:-1], x, *bounds, step=[1, -2, -1])


def _caches(m):
    cache = m.random(4, 2, 9, 5)

    def fill(cache, new):
        cache = cache.copy()
        cache[1:3, :, :4] = new
        return cache

    def update(cache, new, positions):
        cache = cache.copy()
        for user, position in enumerate(np.resize(positions, 3)):
            token = new[0, :, user] if len(new) == 1 else new[user, :, 0]
            if position >= 0:
                cache[1 + user, :, position] = token
        return cache

    yield m.move("fill_cache", fill, cache, m.random(2, 2, 4, 5), batch_offset=1)
    for shape, positions in [((1, 2, 3, 5), [8, -1, 0]), ((3, 2, 1, 5), [2])]:
        operands = cache, m.random(*shape), tensor(positions, "i32")
        yield m.move("update_cache", update, *operands, batch_offset=1)


def lookups(m):
    yield from _gathers(m)
    yield from _caches(m)


def paged_caches(m):
    cache, table = m.random(7, 2, 4, 5), tensor([[5, 0], [2, 6], [1, 3]], "i32")

    def fill(cache, new, table, rows=(0, 1, 2)):
        cache = cache.copy()
        for user, token in np.ndindex(len(new), new.shape[2]):
            cache[table[rows[user], token // 4], :, token % 4] = new[user, :, token]
        return cache

    yield m.move("paged_fill_cache", fill, cache, m.random(1, 2, 6, 5), table, tensor([1], "i32"))
    yield m.move("paged_fill_cache", fill, cache, m.random(1, 2, 8, 5), table)

    def update(cache, new, positions, table=((0,), (1,), (2,))):
        cache = cache.copy()
        for user, position in enumerate(positions):
            if position >= 0:
                cache[table[user][position // 4], :, position % 4] = new[0, user]
        return cache

    tokens = m.random(1, 3, 2, 5)
    yield m.move("paged_update_cache", update, cache, tokens, tensor([6, -1, 0], "i32"), table)
    yield m.move("paged_update_cache", update, cache, tokens, tensor([3, 0, -1], "i32"))


def scatters(m):
    x, index, source = m.positive(3, 6), m.indices(2, 9, low=-1, high=8), m.positive(3, 9)

    def scatter(combine):
        def apply(x, index, source):
            x = x.copy()
            for (row, column), place in np.ndenumerate(index):
                if 0 <= place < x.shape[1]:
                    x[row, place] = combine(x[row, place], source[row, column])
            return x

        return apply

    for name, combine in {
        "invalid": lambda _, new: new,
        "sum": np.add,
        "prod": np.multiply,
        "max": np.maximum,
        "min": np.minimum,
    }.items():
        how = Raw(f"#ttcore.reduce_type<{name}>")
        yield m.apply("scatter", scatter(combine), x, index, source, dim=1, scatter_reduce_type=how)

    def add_windows(x, starts, updates):
        x = x.copy()
        for (window, offset), update in np.ndenumerate(updates):
            row, column = starts[window]
            if row < len(x) and column + offset < x.shape[1]:
                x[row, column + offset] += update
        return x

    scalar = f"tensor<1x{m.dtype}>"
    region = f"""({{^bb0(%old: {scalar}, %new: {scalar}):
        %sum = "ttir.add"(%old, %new) : ({scalar}, {scalar}) -> {scalar}
        "ttir.yield"(%sum) : ({scalar}) -> () }})"""
    operands = x, tensor([[0, 1], [0, 2], [2, 4], [3, 0]], "i32"), m.positive(4, 3)
    geometry = {
        "update_window_dims": [1],
        "inserted_window_dims": [0],
        "input_batching_dims": [],
        "scatter_indices_batching_dims": [],
        "scatter_dims_to_operand_dims": [0, 1],
        "index_vector_dim": 1,
    }
    yield m.apply("scatter", add_windows, *operands, region=region, **geometry)
    yield m.apply("window_scatter", add_windows, *operands, scatter_reduce_type="sum", **geometry)

    def backward(index, table, gradient):
        return np.stack([gradient[index == row].sum(0) for row in range(len(table))])

    yield m.apply("embedding_backward", backward, m.indices(2, 4, high=3), x, m.positive(2, 4, 6))
