"""Data that memory cannot hold, from batches or Parquet files."""
