"""Turning a corpus into shards of features on disk, which training then passes over many times."""
