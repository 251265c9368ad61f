"""What the generated code would cost on a card: exact counters, and modelled time."""

from harness.graph import Graph, to_mlir

from .measure import Bench, Row, Rows, argument, matmul_model, versus

BF16_BYTES = 2
CLOCK_HZ = 1e9
# The vendor's TFLOPS on Wormhole with automatic configuration, for bf16 at HiFi2, by size.
PUBLISHED = {1024: 30.52, 2048: 56.70, 4096: 67.11}
AS_PUBLISHED = ("math-fidelity=hifi2", "fp32-dest-acc=false")


def _traffic(work: str, moved: int, least: int, limit: float) -> Row:
    return Row(work, versus(moved / 1e6, least / 1e6, "MB"), moved / least, at_most=limit)


def dram(bench: Bench) -> Rows:
    stats = bench.stats(bench.compile(matmul_model(2048, 2048, 2048)))
    moved = stats["dram_read_bytes"] + stats["dram_write_bytes"]
    yield _traffic(
        "Matmul, 2048³: DRAM bytes against the least", moved, 3 * 2048**2 * BF16_BYTES, 1.1
    )
    yield Row("Matmul, 2048³: cores", "", stats["cores_used"], at_least=64)

    stats = bench.stats(bench.compile(matmul_model(32, 4096, 4096)))
    operands = (32 + 4096) * 4096 * BF16_BYTES
    # Reading the weights twice would make this 2. The margin is for the activations.
    work = "Decode matmul, 32x4096x4096"
    yield _traffic(
        f"{work}: bytes read against its operands", stats["dram_read_bytes"], operands, 1.1
    )
    yield Row(f"{work}: cores", "", stats["cores_used"], at_least=56)

    g = Graph()
    x, scale = argument(g, (8192, 1024)), argument(g, [1024])
    norm = {"normalized_shape": [1024], "epsilon": 1e-5}
    for result in (
        g.softmax(x, dimension=1),
        g.rms_norm(x, scale, **norm),
        g.layer_norm(x, scale, scale, **norm),
    ):
        read = bench.stats(bench.compile(to_mlir(result)))["dram_read_bytes"]
        # A second pass would make this 2. The margin is for the weights.
        work = f"{result.op}, 8192x1024: bytes read against its input"
        yield _traffic(work, read, 8192 * 1024 * BF16_BYTES, 1.5)

    x, weights = argument(g, (512, 512)), argument(g, (512, 512))
    stats = bench.stats(bench.compile(to_mlir(g.matmul(g.matmul(x, weights), weights))))
    work = "Two matmuls, 512³: bytes written against the result"
    yield _traffic(work, stats["dram_write_bytes"], 512 * 512 * BF16_BYTES, 1)


def modelled(bench: Bench) -> Rows:
    # Only the vendor's own settings have its figure as a target.
    for options in AS_PUBLISHED, ():
        name, target = ("HiFi2, 16-bit DST", 1) if options else ("defaults", None)
        for size, published in PUBLISHED.items():
            binary = bench.compile(matmul_model(size, size, size), options)
            cycles = bench.stats(binary, command="perf")["modelled_cycles"]
            tflops = 2 * size**3 * CLOCK_HZ / cycles / 1e12
            work = f"Matmul, {size}³, {name}: **modelled** speed against the vendor's published"
            yield Row(work, versus(tflops, published, "TFLOPS"), tflops / published, target)


def price(bench: Bench) -> Rows:
    g = Graph()
    models = {
        "bf16 add, 2048²": to_mlir(g.add(argument(g, (2048, 2048)), argument(g, (2048, 2048)))),
        "bf16 matmul, 32x4096x4096": matmul_model(32, 4096, 4096),
        "bf16 matmul, 2048³": matmul_model(2048, 2048, 2048),
        "f32 matmul, 2048x1x64": matmul_model(2048, 1, 64, "f32"),
        "f32 matmul, 1024³": matmul_model(1024, 1024, 1024, "f32"),
    }
    for work, model in models.items():
        right, fast = (
            bench.stats(bench.compile(model, options), command="perf")["modelled_cycles"]
            for options in ((), ("fast-math=true",))
        )
        times = versus(1e3 * right / CLOCK_HZ, 1e3 * fast / CLOCK_HZ, "ms")
        yield Row(f"{work}: **modelled** time against `fast-math`", times, right / fast)


GROUPS = (dram, modelled, price)
