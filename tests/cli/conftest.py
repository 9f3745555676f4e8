from cli.running import cli  # noqa: F401 - a fixture
