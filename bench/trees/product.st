# A matrix product with cache tiles, a packed panel, and full register tiles apart from the edges.
domain: "[n, m, l] -> { Zero[J, i, j] : 0 <= i < n and 0 <= j < m and 512J <= j < 512J + 512; \
  Pack[J, K, v, k, j] : 0 <= j < m and 512J <= j < 512J + 512 and 16v <= j < 16v + 16 and 0 <= k < l and 256K <= k < 256K + 256; \
  Full[J, K, I, v, r, k, i, j] : 0 <= i < n and 96I <= i < 96I + 96 and 6r <= i < 6r + 6 and 0 <= j < m and 512J <= j < 512J + 512 and 16v <= j < 16v + 16 and 0 <= k < l and 256K <= k < 256K + 256 and 6r + 6 <= n and 16v + 16 <= m; \
  Below[J, K, I, v, r, k, i, j] : 0 <= i < n and 96I <= i < 96I + 96 and 6r <= i < 6r + 6 and 0 <= j < m and 512J <= j < 512J + 512 and 16v <= j < 16v + 16 and 0 <= k < l and 256K <= k < 256K + 256 and 6r + 6 > n and 16v + 16 <= m; \
  Right[J, K, I, v, r, k, i, j] : 0 <= i < n and 96I <= i < 96I + 96 and 6r <= i < 6r + 6 and 0 <= j < m and 512J <= j < 512J + 512 and 16v <= j < 16v + 16 and 0 <= k < l and 256K <= k < 256K + 256 and 16v + 16 > m }"
child:
  context: "[n, m, l] -> { [] : 1 <= n, m, l <= 2147483647 }"
  child:
    schedule: "[{ Zero[J, i, j] -> [(J)]; Pack[J, K, v, k, j] -> [(J)]; Full[J, K, I, v, r, k, i, j] -> [(J)]; Below[J, K, I, v, r, k, i, j] -> [(J)]; Right[J, K, I, v, r, k, i, j] -> [(J)] }]"
    child:
      sequence:
      - filter: "{ Zero[J, i, j] }"
        child:
          schedule: "[{ Zero[J, i, j] -> [(i)] }]"
          child:
            schedule: "[{ Zero[J, i, j] -> [(j)] }]"
      - filter: "{ Pack[J, K, v, k, j]; Full[J, K, I, v, r, k, i, j]; Below[J, K, I, v, r, k, i, j]; Right[J, K, I, v, r, k, i, j] }"
        child:
          schedule: "[{ Pack[J, K, v, k, j] -> [(K)]; Full[J, K, I, v, r, k, i, j] -> [(K)]; Below[J, K, I, v, r, k, i, j] -> [(K)]; Right[J, K, I, v, r, k, i, j] -> [(K)] }]"
          child:
            sequence:
            - filter: "{ Pack[J, K, v, k, j] }"
              child:
                schedule: "[{ Pack[J, K, v, k, j] -> [(v)] }]"
                child:
                  schedule: "[{ Pack[J, K, v, k, j] -> [(k)] }]"
                  child:
                    schedule: "[{ Pack[J, K, v, k, j] -> [(j)] }]"
            - filter: "{ Full[J, K, I, v, r, k, i, j]; Below[J, K, I, v, r, k, i, j]; Right[J, K, I, v, r, k, i, j] }"
              child:
                schedule: "[{ Full[J, K, I, v, r, k, i, j] -> [(I)]; Below[J, K, I, v, r, k, i, j] -> [(I)]; Right[J, K, I, v, r, k, i, j] -> [(I)] }]"
                child:
                  sequence:
                  - filter: "{ Full[J, K, I, v, r, k, i, j]; Below[J, K, I, v, r, k, i, j] }"
                    child:
                      schedule: "[{ Full[J, K, I, v, r, k, i, j] -> [(v)]; Below[J, K, I, v, r, k, i, j] -> [(v)] }]"
                      child:
                        sequence:
                        - filter: "{ Full[J, K, I, v, r, k, i, j] }"
                          child:
                            schedule: "[{ Full[J, K, I, v, r, k, i, j] -> [(r)] }]"
                            child:
                              schedule: "[{ Full[J, K, I, v, r, k, i, j] -> [(k)] }]"
                              child:
                                schedule: "[{ Full[J, K, I, v, r, k, i, j] -> [(i)] }]"
                                child:
                                  schedule: "[{ Full[J, K, I, v, r, k, i, j] -> [(j)] }]"
                        - filter: "{ Below[J, K, I, v, r, k, i, j] }"
                          child:
                            schedule: "[{ Below[J, K, I, v, r, k, i, j] -> [(r)] }]"
                            child:
                              schedule: "[{ Below[J, K, I, v, r, k, i, j] -> [(k)] }]"
                              child:
                                schedule: "[{ Below[J, K, I, v, r, k, i, j] -> [(i)] }]"
                                child:
                                  schedule: "[{ Below[J, K, I, v, r, k, i, j] -> [(j)] }]"
                  - filter: "{ Right[J, K, I, v, r, k, i, j] }"
                    child:
                      schedule: "[{ Right[J, K, I, v, r, k, i, j] -> [(v)] }]"
                      child:
                        schedule: "[{ Right[J, K, I, v, r, k, i, j] -> [(r)] }]"
                        child:
                          schedule: "[{ Right[J, K, I, v, r, k, i, j] -> [(k)] }]"
                          child:
                            schedule: "[{ Right[J, K, I, v, r, k, i, j] -> [(i)] }]"
                            child:
                              schedule: "[{ Right[J, K, I, v, r, k, i, j] -> [(j)] }]"
