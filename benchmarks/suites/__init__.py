"""Each module here has `cases()`, which yields `harness.Case`s, or a `main()` of its own."""
