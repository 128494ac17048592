# Cholesky's factorisation in panels of eight columns.
domain: "[n] -> { Update[J, r, k, i, j] : 0 <= j < n and 8J <= j < 8J + 8 and j <= i < n and 6r <= i < 6r + 6 and 0 <= k < 8J; \
  Inner[J, j, i, k] : 0 <= j < n and 8J <= j < 8J + 8 and j <= i < n and 8J <= k < j; \
  Root[J, j] : 0 <= j < n and 8J <= j < 8J + 8; \
  Scale[J, j, i] : 0 <= j < n and 8J <= j < 8J + 8 and j < i < n }"
child:
  context: "[n] -> { [] : 1 <= n <= 2147483647 }"
  child:
    schedule: "[{ Update[J, r, k, i, j] -> [(J)]; Inner[J, j, i, k] -> [(J)]; Root[J, j] -> [(J)]; Scale[J, j, i] -> [(J)] }]"
    child:
      sequence:
      - filter: "{ Update[J, r, k, i, j] }"
        child:
          schedule: "[{ Update[J, r, k, i, j] -> [(r)] }]"
          child:
            schedule: "[{ Update[J, r, k, i, j] -> [(k)] }]"
            child:
              schedule: "[{ Update[J, r, k, i, j] -> [(i)] }]"
              child:
                schedule: "[{ Update[J, r, k, i, j] -> [(j)] }]"
      - filter: "{ Inner[J, j, i, k]; Root[J, j]; Scale[J, j, i] }"
        child:
          schedule: "[{ Inner[J, j, i, k] -> [(j)]; Root[J, j] -> [(j)]; Scale[J, j, i] -> [(j)] }]"
          child:
            sequence:
            - filter: "{ Inner[J, j, i, k] }"
              child:
                schedule: "[{ Inner[J, j, i, k] -> [(i)] }]"
                child:
                  schedule: "[{ Inner[J, j, i, k] -> [(k)] }]"
            - filter: "{ Root[J, j] }"
            - filter: "{ Scale[J, j, i] }"
              child:
                schedule: "[{ Scale[J, j, i] -> [(i)] }]"
