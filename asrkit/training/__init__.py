"""Training a GMM-HMM. `recipe` runs the `stages`, and each of those runs `baum_welch`."""
