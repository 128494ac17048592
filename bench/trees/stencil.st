# Two sweeps of a heat stencil, fused, skewed and tiled in time.
domain: "[s, h, w] -> { Step[T, Y, X, t, y, x] : 0 <= t < s and 1 <= y < h - 1 and 1 <= x < w - 1 and 16T <= t < 16T + 16 and 32Y <= 2t + y + 0 < 32Y + 32 and 512X <= 2t + x + 0 < 512X + 512; \
  Back[T, Y, X, t, y, x] : 0 <= t < s and 1 <= y < h - 1 and 1 <= x < w - 1 and 16T <= t < 16T + 16 and 32Y <= 2t + y + 1 < 32Y + 32 and 512X <= 2t + x + 1 < 512X + 512 }"
child:
  context: "[s, h, w] -> { [] : 1 <= s, h, w <= 2147483647 }"
  child:
    schedule: "[{ Step[T, Y, X, t, y, x] -> [(T)]; Back[T, Y, X, t, y, x] -> [(T)] }]"
    child:
      schedule: "[{ Step[T, Y, X, t, y, x] -> [(Y)]; Back[T, Y, X, t, y, x] -> [(Y)] }]"
      child:
        schedule: "[{ Step[T, Y, X, t, y, x] -> [(X)]; Back[T, Y, X, t, y, x] -> [(X)] }]"
        child:
          schedule: "[{ Step[T, Y, X, t, y, x] -> [(t)]; Back[T, Y, X, t, y, x] -> [(t)] }]"
          child:
            schedule: "[{ Step[T, Y, X, t, y, x] -> [(2t + y)]; Back[T, Y, X, t, y, x] -> [(2t + y + 1)] }]"
            child:
              sequence:
              - filter: "{ Step[T, Y, X, t, y, x] }"
                child:
                  schedule: "[{ Step[T, Y, X, t, y, x] -> [(x)] }]"
              - filter: "{ Back[T, Y, X, t, y, x] }"
                child:
                  schedule: "[{ Back[T, Y, X, t, y, x] -> [(x)] }]"
