# Each model beside its float32 twin, to compare `valid_mrr` (docs/performance.md).
models: [complex, complex-float32, se-kgc-attention, se-kgc-attention-float32]
variants:
  complex-float32: {extends: complex, train: {precision: float32}}
  se-kgc-attention-float32: {extends: se-kgc-attention, train: {precision: float32}}
seeds: [0, 1, 2]
