# Programs to learn on.
