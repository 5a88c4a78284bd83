defaults:
  - twtv

lambda_t: 0
