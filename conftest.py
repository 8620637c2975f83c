def pytest_make_parametrize_id(val, argname):
    """Keep bytes out of the names of tests: archives hold the time, and parallel workers must agree on names."""
    return argname if isinstance(val, bytes) else None
