"""The page that `ardy-rt demo` serves. `world`, `extras`, `prompting` and `latency` need no viser."""
