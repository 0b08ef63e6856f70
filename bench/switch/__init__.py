"""The same scripts on a peer and on its drop-in, with only the import changed."""
