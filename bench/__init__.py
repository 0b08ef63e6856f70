"""End-to-end benchmarks of hornbeam beside other gradient-boosting libraries."""
