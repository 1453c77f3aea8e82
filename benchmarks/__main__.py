"""`python -m benchmarks`: speed against the peers, then scale and start-up. It takes about an hour."""

from benchmarks import scale, speed

speed.main([])
scale.main([])
