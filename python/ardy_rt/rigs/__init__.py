"""Users' own characters and captures, and carrying motion between skeletons."""
