"""Reads the user's files. `files.read_file` is the way in."""
