# A tiled convolution of twenty statements in nine dimensions.
domain: "[batch, filters, channels, h, w, kh, kw] -> { Bias0[b, F, y, X, f, x] : 0 <= b < batch and 0 <= f < filters and 4F <= f < 4F + 4 and 0 <= y < h and 0 <= x < w and 24X <= x < 24X + 24; \
  Bias1[b, F, y, X, f, x] : 0 <= b < batch and 0 <= f < filters and 4F <= f < 4F + 4 and 0 <= y < h and 0 <= x < w and 24X <= x < 24X + 24; \
  Bias2[b, F, y, X, f, x] : 0 <= b < batch and 0 <= f < filters and 4F <= f < 4F + 4 and 0 <= y < h and 0 <= x < w and 24X <= x < 24X + 24; \
  Bias3[b, F, y, X, f, x] : 0 <= b < batch and 0 <= f < filters and 4F <= f < 4F + 4 and 0 <= y < h and 0 <= x < w and 24X <= x < 24X + 24; \
  Sum0[b, F, y, X, c, p, q, f, x] : 0 <= b < batch and 0 <= f < filters and 4F <= f < 4F + 4 and 0 <= y < h and 0 <= x < w and 24X <= x < 24X + 24 and 0 <= c < channels and 0 <= p < kh and 0 <= q < kw; \
  Sum1[b, F, y, X, c, p, q, f, x] : 0 <= b < batch and 0 <= f < filters and 4F <= f < 4F + 4 and 0 <= y < h and 0 <= x < w and 24X <= x < 24X + 24 and 0 <= c < channels and 0 <= p < kh and 0 <= q < kw; \
  Sum2[b, F, y, X, c, p, q, f, x] : 0 <= b < batch and 0 <= f < filters and 4F <= f < 4F + 4 and 0 <= y < h and 0 <= x < w and 24X <= x < 24X + 24 and 0 <= c < channels and 0 <= p < kh and 0 <= q < kw; \
  Sum3[b, F, y, X, c, p, q, f, x] : 0 <= b < batch and 0 <= f < filters and 4F <= f < 4F + 4 and 0 <= y < h and 0 <= x < w and 24X <= x < 24X + 24 and 0 <= c < channels and 0 <= p < kh and 0 <= q < kw; \
  Sum4[b, F, y, X, c, p, q, f, x] : 0 <= b < batch and 0 <= f < filters and 4F <= f < 4F + 4 and 0 <= y < h and 0 <= x < w and 24X <= x < 24X + 24 and 0 <= c < channels and 0 <= p < kh and 0 <= q < kw; \
  Sum5[b, F, y, X, c, p, q, f, x] : 0 <= b < batch and 0 <= f < filters and 4F <= f < 4F + 4 and 0 <= y < h and 0 <= x < w and 24X <= x < 24X + 24 and 0 <= c < channels and 0 <= p < kh and 0 <= q < kw; \
  Sum6[b, F, y, X, c, p, q, f, x] : 0 <= b < batch and 0 <= f < filters and 4F <= f < 4F + 4 and 0 <= y < h and 0 <= x < w and 24X <= x < 24X + 24 and 0 <= c < channels and 0 <= p < kh and 0 <= q < kw; \
  Sum7[b, F, y, X, c, p, q, f, x] : 0 <= b < batch and 0 <= f < filters and 4F <= f < 4F + 4 and 0 <= y < h and 0 <= x < w and 24X <= x < 24X + 24 and 0 <= c < channels and 0 <= p < kh and 0 <= q < kw; \
  Sum8[b, F, y, X, c, p, q, f, x] : 0 <= b < batch and 0 <= f < filters and 4F <= f < 4F + 4 and 0 <= y < h and 0 <= x < w and 24X <= x < 24X + 24 and 0 <= c < channels and 0 <= p < kh and 0 <= q < kw; \
  Sum9[b, F, y, X, c, p, q, f, x] : 0 <= b < batch and 0 <= f < filters and 4F <= f < 4F + 4 and 0 <= y < h and 0 <= x < w and 24X <= x < 24X + 24 and 0 <= c < channels and 0 <= p < kh and 0 <= q < kw; \
  Store0[b, F, y, X, f, x] : 0 <= b < batch and 0 <= f < filters and 4F <= f < 4F + 4 and 0 <= y < h and 0 <= x < w and 24X <= x < 24X + 24; \
  Store1[b, F, y, X, f, x] : 0 <= b < batch and 0 <= f < filters and 4F <= f < 4F + 4 and 0 <= y < h and 0 <= x < w and 24X <= x < 24X + 24; \
  Store2[b, F, y, X, f, x] : 0 <= b < batch and 0 <= f < filters and 4F <= f < 4F + 4 and 0 <= y < h and 0 <= x < w and 24X <= x < 24X + 24; \
  Store3[b, F, y, X, f, x] : 0 <= b < batch and 0 <= f < filters and 4F <= f < 4F + 4 and 0 <= y < h and 0 <= x < w and 24X <= x < 24X + 24; \
  Store4[b, F, y, X, f, x] : 0 <= b < batch and 0 <= f < filters and 4F <= f < 4F + 4 and 0 <= y < h and 0 <= x < w and 24X <= x < 24X + 24; \
  Store5[b, F, y, X, f, x] : 0 <= b < batch and 0 <= f < filters and 4F <= f < 4F + 4 and 0 <= y < h and 0 <= x < w and 24X <= x < 24X + 24 }"
child:
  context: "[batch, filters, channels, h, w, kh, kw] -> { [] : 1 <= batch, filters, channels, h, w, kh, kw <= 2147483647 }"
  child:
    schedule: "[{ Bias0[b, F, y, X, f, x] -> [(b)]; Bias1[b, F, y, X, f, x] -> [(b)]; Bias2[b, F, y, X, f, x] -> [(b)]; Bias3[b, F, y, X, f, x] -> [(b)]; Sum0[b, F, y, X, c, p, q, f, x] -> [(b)]; Sum1[b, F, y, X, c, p, q, f, x] -> [(b)]; Sum2[b, F, y, X, c, p, q, f, x] -> [(b)]; Sum3[b, F, y, X, c, p, q, f, x] -> [(b)]; Sum4[b, F, y, X, c, p, q, f, x] -> [(b)]; Sum5[b, F, y, X, c, p, q, f, x] -> [(b)]; Sum6[b, F, y, X, c, p, q, f, x] -> [(b)]; Sum7[b, F, y, X, c, p, q, f, x] -> [(b)]; Sum8[b, F, y, X, c, p, q, f, x] -> [(b)]; Sum9[b, F, y, X, c, p, q, f, x] -> [(b)]; Store0[b, F, y, X, f, x] -> [(b)]; Store1[b, F, y, X, f, x] -> [(b)]; Store2[b, F, y, X, f, x] -> [(b)]; Store3[b, F, y, X, f, x] -> [(b)]; Store4[b, F, y, X, f, x] -> [(b)]; Store5[b, F, y, X, f, x] -> [(b)] }]"
    child:
      schedule: "[{ Bias0[b, F, y, X, f, x] -> [(F)]; Bias1[b, F, y, X, f, x] -> [(F)]; Bias2[b, F, y, X, f, x] -> [(F)]; Bias3[b, F, y, X, f, x] -> [(F)]; Sum0[b, F, y, X, c, p, q, f, x] -> [(F)]; Sum1[b, F, y, X, c, p, q, f, x] -> [(F)]; Sum2[b, F, y, X, c, p, q, f, x] -> [(F)]; Sum3[b, F, y, X, c, p, q, f, x] -> [(F)]; Sum4[b, F, y, X, c, p, q, f, x] -> [(F)]; Sum5[b, F, y, X, c, p, q, f, x] -> [(F)]; Sum6[b, F, y, X, c, p, q, f, x] -> [(F)]; Sum7[b, F, y, X, c, p, q, f, x] -> [(F)]; Sum8[b, F, y, X, c, p, q, f, x] -> [(F)]; Sum9[b, F, y, X, c, p, q, f, x] -> [(F)]; Store0[b, F, y, X, f, x] -> [(F)]; Store1[b, F, y, X, f, x] -> [(F)]; Store2[b, F, y, X, f, x] -> [(F)]; Store3[b, F, y, X, f, x] -> [(F)]; Store4[b, F, y, X, f, x] -> [(F)]; Store5[b, F, y, X, f, x] -> [(F)] }]"
      child:
        schedule: "[{ Bias0[b, F, y, X, f, x] -> [(y)]; Bias1[b, F, y, X, f, x] -> [(y)]; Bias2[b, F, y, X, f, x] -> [(y)]; Bias3[b, F, y, X, f, x] -> [(y)]; Sum0[b, F, y, X, c, p, q, f, x] -> [(y)]; Sum1[b, F, y, X, c, p, q, f, x] -> [(y)]; Sum2[b, F, y, X, c, p, q, f, x] -> [(y)]; Sum3[b, F, y, X, c, p, q, f, x] -> [(y)]; Sum4[b, F, y, X, c, p, q, f, x] -> [(y)]; Sum5[b, F, y, X, c, p, q, f, x] -> [(y)]; Sum6[b, F, y, X, c, p, q, f, x] -> [(y)]; Sum7[b, F, y, X, c, p, q, f, x] -> [(y)]; Sum8[b, F, y, X, c, p, q, f, x] -> [(y)]; Sum9[b, F, y, X, c, p, q, f, x] -> [(y)]; Store0[b, F, y, X, f, x] -> [(y)]; Store1[b, F, y, X, f, x] -> [(y)]; Store2[b, F, y, X, f, x] -> [(y)]; Store3[b, F, y, X, f, x] -> [(y)]; Store4[b, F, y, X, f, x] -> [(y)]; Store5[b, F, y, X, f, x] -> [(y)] }]"
        child:
          schedule: "[{ Bias0[b, F, y, X, f, x] -> [(X)]; Bias1[b, F, y, X, f, x] -> [(X)]; Bias2[b, F, y, X, f, x] -> [(X)]; Bias3[b, F, y, X, f, x] -> [(X)]; Sum0[b, F, y, X, c, p, q, f, x] -> [(X)]; Sum1[b, F, y, X, c, p, q, f, x] -> [(X)]; Sum2[b, F, y, X, c, p, q, f, x] -> [(X)]; Sum3[b, F, y, X, c, p, q, f, x] -> [(X)]; Sum4[b, F, y, X, c, p, q, f, x] -> [(X)]; Sum5[b, F, y, X, c, p, q, f, x] -> [(X)]; Sum6[b, F, y, X, c, p, q, f, x] -> [(X)]; Sum7[b, F, y, X, c, p, q, f, x] -> [(X)]; Sum8[b, F, y, X, c, p, q, f, x] -> [(X)]; Sum9[b, F, y, X, c, p, q, f, x] -> [(X)]; Store0[b, F, y, X, f, x] -> [(X)]; Store1[b, F, y, X, f, x] -> [(X)]; Store2[b, F, y, X, f, x] -> [(X)]; Store3[b, F, y, X, f, x] -> [(X)]; Store4[b, F, y, X, f, x] -> [(X)]; Store5[b, F, y, X, f, x] -> [(X)] }]"
          child:
            sequence:
            - filter: "{ Bias0[b, F, y, X, f, x]; Bias1[b, F, y, X, f, x]; Bias2[b, F, y, X, f, x]; Bias3[b, F, y, X, f, x] }"
              child:
                schedule: "[{ Bias0[b, F, y, X, f, x] -> [(f)]; Bias1[b, F, y, X, f, x] -> [(f)]; Bias2[b, F, y, X, f, x] -> [(f)]; Bias3[b, F, y, X, f, x] -> [(f)] }]"
                child:
                  schedule: "[{ Bias0[b, F, y, X, f, x] -> [(x)]; Bias1[b, F, y, X, f, x] -> [(x)]; Bias2[b, F, y, X, f, x] -> [(x)]; Bias3[b, F, y, X, f, x] -> [(x)] }]"
                  child:
                    sequence:
                    - filter: "{ Bias0[b, F, y, X, f, x] }"
                    - filter: "{ Bias1[b, F, y, X, f, x] }"
                    - filter: "{ Bias2[b, F, y, X, f, x] }"
                    - filter: "{ Bias3[b, F, y, X, f, x] }"
            - filter: "{ Sum0[b, F, y, X, c, p, q, f, x]; Sum1[b, F, y, X, c, p, q, f, x]; Sum2[b, F, y, X, c, p, q, f, x]; Sum3[b, F, y, X, c, p, q, f, x]; Sum4[b, F, y, X, c, p, q, f, x]; Sum5[b, F, y, X, c, p, q, f, x]; Sum6[b, F, y, X, c, p, q, f, x]; Sum7[b, F, y, X, c, p, q, f, x]; Sum8[b, F, y, X, c, p, q, f, x]; Sum9[b, F, y, X, c, p, q, f, x] }"
              child:
                schedule: "[{ Sum0[b, F, y, X, c, p, q, f, x] -> [(c)]; Sum1[b, F, y, X, c, p, q, f, x] -> [(c)]; Sum2[b, F, y, X, c, p, q, f, x] -> [(c)]; Sum3[b, F, y, X, c, p, q, f, x] -> [(c)]; Sum4[b, F, y, X, c, p, q, f, x] -> [(c)]; Sum5[b, F, y, X, c, p, q, f, x] -> [(c)]; Sum6[b, F, y, X, c, p, q, f, x] -> [(c)]; Sum7[b, F, y, X, c, p, q, f, x] -> [(c)]; Sum8[b, F, y, X, c, p, q, f, x] -> [(c)]; Sum9[b, F, y, X, c, p, q, f, x] -> [(c)] }]"
                child:
                  schedule: "[{ Sum0[b, F, y, X, c, p, q, f, x] -> [(p)]; Sum1[b, F, y, X, c, p, q, f, x] -> [(p)]; Sum2[b, F, y, X, c, p, q, f, x] -> [(p)]; Sum3[b, F, y, X, c, p, q, f, x] -> [(p)]; Sum4[b, F, y, X, c, p, q, f, x] -> [(p)]; Sum5[b, F, y, X, c, p, q, f, x] -> [(p)]; Sum6[b, F, y, X, c, p, q, f, x] -> [(p)]; Sum7[b, F, y, X, c, p, q, f, x] -> [(p)]; Sum8[b, F, y, X, c, p, q, f, x] -> [(p)]; Sum9[b, F, y, X, c, p, q, f, x] -> [(p)] }]"
                  child:
                    schedule: "[{ Sum0[b, F, y, X, c, p, q, f, x] -> [(q)]; Sum1[b, F, y, X, c, p, q, f, x] -> [(q)]; Sum2[b, F, y, X, c, p, q, f, x] -> [(q)]; Sum3[b, F, y, X, c, p, q, f, x] -> [(q)]; Sum4[b, F, y, X, c, p, q, f, x] -> [(q)]; Sum5[b, F, y, X, c, p, q, f, x] -> [(q)]; Sum6[b, F, y, X, c, p, q, f, x] -> [(q)]; Sum7[b, F, y, X, c, p, q, f, x] -> [(q)]; Sum8[b, F, y, X, c, p, q, f, x] -> [(q)]; Sum9[b, F, y, X, c, p, q, f, x] -> [(q)] }]"
                    child:
                      schedule: "[{ Sum0[b, F, y, X, c, p, q, f, x] -> [(f)]; Sum1[b, F, y, X, c, p, q, f, x] -> [(f)]; Sum2[b, F, y, X, c, p, q, f, x] -> [(f)]; Sum3[b, F, y, X, c, p, q, f, x] -> [(f)]; Sum4[b, F, y, X, c, p, q, f, x] -> [(f)]; Sum5[b, F, y, X, c, p, q, f, x] -> [(f)]; Sum6[b, F, y, X, c, p, q, f, x] -> [(f)]; Sum7[b, F, y, X, c, p, q, f, x] -> [(f)]; Sum8[b, F, y, X, c, p, q, f, x] -> [(f)]; Sum9[b, F, y, X, c, p, q, f, x] -> [(f)] }]"
                      child:
                        schedule: "[{ Sum0[b, F, y, X, c, p, q, f, x] -> [(x)]; Sum1[b, F, y, X, c, p, q, f, x] -> [(x)]; Sum2[b, F, y, X, c, p, q, f, x] -> [(x)]; Sum3[b, F, y, X, c, p, q, f, x] -> [(x)]; Sum4[b, F, y, X, c, p, q, f, x] -> [(x)]; Sum5[b, F, y, X, c, p, q, f, x] -> [(x)]; Sum6[b, F, y, X, c, p, q, f, x] -> [(x)]; Sum7[b, F, y, X, c, p, q, f, x] -> [(x)]; Sum8[b, F, y, X, c, p, q, f, x] -> [(x)]; Sum9[b, F, y, X, c, p, q, f, x] -> [(x)] }]"
                        child:
                          sequence:
                          - filter: "{ Sum0[b, F, y, X, c, p, q, f, x] }"
                          - filter: "{ Sum1[b, F, y, X, c, p, q, f, x] }"
                          - filter: "{ Sum2[b, F, y, X, c, p, q, f, x] }"
                          - filter: "{ Sum3[b, F, y, X, c, p, q, f, x] }"
                          - filter: "{ Sum4[b, F, y, X, c, p, q, f, x] }"
                          - filter: "{ Sum5[b, F, y, X, c, p, q, f, x] }"
                          - filter: "{ Sum6[b, F, y, X, c, p, q, f, x] }"
                          - filter: "{ Sum7[b, F, y, X, c, p, q, f, x] }"
                          - filter: "{ Sum8[b, F, y, X, c, p, q, f, x] }"
                          - filter: "{ Sum9[b, F, y, X, c, p, q, f, x] }"
            - filter: "{ Store0[b, F, y, X, f, x]; Store1[b, F, y, X, f, x]; Store2[b, F, y, X, f, x]; Store3[b, F, y, X, f, x]; Store4[b, F, y, X, f, x]; Store5[b, F, y, X, f, x] }"
              child:
                schedule: "[{ Store0[b, F, y, X, f, x] -> [(f)]; Store1[b, F, y, X, f, x] -> [(f)]; Store2[b, F, y, X, f, x] -> [(f)]; Store3[b, F, y, X, f, x] -> [(f)]; Store4[b, F, y, X, f, x] -> [(f)]; Store5[b, F, y, X, f, x] -> [(f)] }]"
                child:
                  schedule: "[{ Store0[b, F, y, X, f, x] -> [(x)]; Store1[b, F, y, X, f, x] -> [(x)]; Store2[b, F, y, X, f, x] -> [(x)]; Store3[b, F, y, X, f, x] -> [(x)]; Store4[b, F, y, X, f, x] -> [(x)]; Store5[b, F, y, X, f, x] -> [(x)] }]"
                  child:
                    sequence:
                    - filter: "{ Store0[b, F, y, X, f, x] }"
                    - filter: "{ Store1[b, F, y, X, f, x] }"
                    - filter: "{ Store2[b, F, y, X, f, x] }"
                    - filter: "{ Store3[b, F, y, X, f, x] }"
                    - filter: "{ Store4[b, F, y, X, f, x] }"
                    - filter: "{ Store5[b, F, y, X, f, x] }"
