"""What `ardy-rt bench` measures, and how it reports it."""
