"""Cards other than the built-in chip."""

import json

from harness.card import harvested_wormhole, pretend_card

ON_CARD = ["--device", "metalium"]


def test_mlir_is_compiled_for_the_cards_own_chip(ttrt, g):
    env = pretend_card(ttrt.folder / "card", harvested_wormhole())
    ttrt.compile([g.neg(g.input((512, 512), "bf16"))])
    ttrt("run", "model.mlir", *ON_CARD, env=env)
    assert 32 < ttrt.results()[0]["programs"][0]["cores_used"] <= 56
    assert (ttrt.folder / "card/opened").read_text().count("opened") == 1

    assert "on the device" in ttrt("run", "model.ttm", *ON_CARD, env=env, status=1)
    named = ["--compile-options", "mock-system-desc-arch=wormhole_b0"]
    assert "on the device" in ttrt("run", "model.mlir", *ON_CARD, *named, env=env, status=1)


def test_a_blackhole_card_is_described_but_runs_nothing(ttrt, product):
    chip = json.loads(ttrt("query", "--arch", "blackhole"))
    env = pretend_card(ttrt.folder / "card", {**chip, "arch": "Blackhole"})
    assert json.loads(ttrt("query", *ON_CARD, env=env)) == chip
    assert "runs only Wormhole cards" in ttrt("run", "model.mlir", *ON_CARD, env=env, status=1)
