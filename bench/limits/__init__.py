"""How far CPU training is from its floors, and how much of it could use 32 threads."""
