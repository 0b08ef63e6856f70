"""Times every feature through every interface beside the fastest peer, on shapes from a seed."""
