"""The parameter table, and parameters' values on their way to the engine."""
