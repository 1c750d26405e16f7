"""What turns the notebooks into the site. `scripts/build_docs.py` runs it, and none of it is shipped."""
