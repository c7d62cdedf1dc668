"""Speed and accuracy beside the peers. Run with `make bench`."""
