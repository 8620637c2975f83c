"""Forced alignment of text that may not match its recording, at any length."""
