"""What every other package builds on: compiled kernels, flat arrays, parallel work and storage."""
