defaults:
  - twtv

lambda_x: 0
